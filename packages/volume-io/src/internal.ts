// For tomokit's own packages: not part of the public API.
export { describeSeries } from './dicom/choose.js';
export { dicomStart } from './dicom/signature.js';
export { volumeExtension } from './volume-names.js';
