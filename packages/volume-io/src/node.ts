export { isDicomFolder, listDicomSeries } from './node/dicom-folders.js';
export { caseName } from './node/names.js';
export type { Path } from '@tomokit/volume/node/internal';
export { isVolumePath } from './volume-names.js';
export type { ShownNames } from './node/shown-names.js';
export { shownNames } from './node/shown-names.js';
export type { LabelOptions, ReadOptions } from './node/volumes.js';
export {
  isDicomLabels,
  readDicomSource,
  readLabelMap,
  readSegmentation,
  readVolume,
  readVolumeInfo,
} from './node/volumes.js';
export { writeVolume } from './node/write.js';
export type { DicomLabels, DicomSeries } from './dicom/summary.js';
export type { DicomSource, SourceSlice } from './dicom/source-types.js';
export type { WriteOptions } from './file-parts.js';
export type { Segment, VolumeInfo } from './header.js';
export type { GeometryOptions } from './nifti/geometry.js';
export type { Segmentation } from './scan.js';
export type { SeriesOptions } from './dicom/choose.js';
