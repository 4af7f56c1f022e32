// For tomokit's own packages: not part of the public API.
export { describeSeries } from './dicom/choose.js';
export { companionKind, dicomStart } from './dicom/signature.js';
export { dot, toRas, unitNormal } from './geometry.js';
export { colourOf } from './label-colours.js';
export { volumeExtension } from './volume-names.js';
export { pseudonymOfSeries } from './dicom/pseudonym.js';
