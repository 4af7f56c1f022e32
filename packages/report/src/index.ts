export type { DetectionOverviewOptions } from './pictures/detection-overview.js';
export { renderDetectionOverview } from './pictures/detection-overview.js';
export type { SegmentationOverviewOptions } from './pictures/segmentation-overview.js';
export { renderSegmentationOverview } from './pictures/segmentation-overview.js';
