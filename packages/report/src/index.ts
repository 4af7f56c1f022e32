export type { DetectionOverviewOptions } from './pictures/detection-overview.js';
export { renderDetectionOverview } from './pictures/detection-overview.js';
export type { SegmentationOverviewOptions } from './pictures/segmentation-overview.js';
export { renderSegmentationOverview } from './pictures/segmentation-overview.js';
export type { Picture, ReportOptions, ReportSection } from './page/render-report.js';
export { renderReport } from './page/render-report.js';
export { formatCasesCsv, formatSummaryJson } from './records.js';
export type { TextTable } from './tables.js';
export { describeCases, summaryTable } from './tables.js';
