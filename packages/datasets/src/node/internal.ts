// For tomokit's own packages: not part of the public API.
export { ifPresent, listFolder } from './folders.js';
export { annotationFiles } from './lesions.js';
export { resultRecordPath } from './result-record.js';
export type { ReadingCase, ReadingList } from './reading-list.js';
export { listForReading } from './reading-list.js';
