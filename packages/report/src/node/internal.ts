// For tomokit's own packages: not part of the public API.
export { protectFolder, writeFolder } from './result-folder.js';
export { reportMark, reportNames } from './write-report.js';
