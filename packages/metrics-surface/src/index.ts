export { hausdorff95Mm, hausdorffMm } from './hausdorff.js';
export type { MaskOptions } from './mask.js';
export { meanSurfaceDistanceMm } from './mean-distance.js';
export type { SurfaceDiceOptions } from './surface-dice.js';
export { surfaceAreaMm2, surfaceDice } from './surface-dice.js';
