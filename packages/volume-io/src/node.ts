export { fileSystemError, readBytes, readText, writeFileAtomically } from './node/files.js';
export {
  caseName,
  isVolumePath,
  readLabelMap,
  readVolume,
  readVolumeInfo,
  writeVolume,
} from './node/volumes.js';
export type { GeometryOptions } from './nifti/geometry.js';
export type { ReadOptions, VolumeInfo } from './nifti/read.js';
