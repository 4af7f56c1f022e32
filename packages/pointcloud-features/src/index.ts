export type { CannySettings } from './canny.js';
export { cannyEdges } from './canny.js';
export type { ContourSettings, GridPoints } from './contours.js';
export { contourDefaults, findContours, pointPositions } from './contours.js';
export { surfSize } from './surf-pattern.js';
export type { SurfSettings } from './surf.js';
export { describeSurf, surfDefaults } from './surf.js';
