// For tomokit's own packages: not part of the public API.
export { ifPresent, listFolder } from './folders.js';
export type { Layer } from './label-files.js';
export { namesOfLayer } from './label-files.js';
export { segmentsBeside } from './label-sidecars.js';
export { readMask } from './lesion-masks.js';
export { namedLayers, paintLayers } from './organs.js';
export { inferNames, layersOrNone } from './survey-organs.js';
export { annotationFiles } from './lesions.js';
export { resultRecordPath } from './result-record.js';
export type { ReadingCase, ReadingList } from './reading-list.js';
export { listForReading } from './reading-list.js';
