export type { NoSac, Sac, SacMeasurement, SacSeed } from './measure-sac.js';
export { measureSac, sacLabelMap } from './measure-sac.js';
export type { StructureMeasurement } from './measure-structures.js';
export { measureStructures } from './measure-structures.js';
export type { IntensityStatistics } from './intensity.js';
export type { Span } from './span.js';
export { measureDetections } from './measure-detections.js';
export { sacCells, sacLines, structureCells } from './columns.js';
