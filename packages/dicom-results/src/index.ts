export type { Code } from './codes.js';
export type { DicomResults, DicomResultsOptions } from './encode.js';
export { encodeDicomResults } from './encode.js';
export type { Line, SacSizes, StructureSizes } from './quantities.js';
export { sacQuantities, structureQuantities } from './quantities.js';
export type { Algorithm, Quantity, Region } from './regions.js';
export type { Terms } from './terms.js';
export { termsOfName } from './terms.js';
