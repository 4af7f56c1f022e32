export type { ErrorPictureOptions, ErrorPictures } from './node/error-pictures.js';
export { createErrorPictures } from './node/error-pictures.js';
export type { WriteReportOptions, WrittenReport } from './node/write-report.js';
export { writeReport } from './node/write-report.js';
