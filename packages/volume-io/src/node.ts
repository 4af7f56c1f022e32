export { isDicomFolder, listDicomSeries, writeSeriesList } from './node/dicom-folders.js';
export {
  fileSystemError,
  readBytes,
  readText,
  writeFileAtomically,
  writeFilesAtomically,
} from './node/files.js';
export { isInside } from './node/file-source.js';
export { caseName, pseudonym } from './node/names.js';
export { isVolumePath } from './volume-names.js';
export type { ShownNames } from './node/shown-names.js';
export { aboutScan, shownNames, shownPath } from './node/shown-names.js';
export type { ReadOptions } from './node/volumes.js';
export { readLabelMap, readSegmentation, readVolume, readVolumeInfo, volumeFiles } from './node/volumes.js';
export { writeVolume, writtenFiles } from './node/write.js';
export type { DicomSeries } from './dicom/summary.js';
export type { WriteOptions } from './file-parts.js';
export type { Segment, VolumeInfo } from './header.js';
export type { GeometryOptions } from './nifti/geometry.js';
export type { Segmentation } from './scan.js';
