// For tomokit's own packages: not part of the public API.
export { organKey } from './organ-key.js';
export { saysIgnore } from './status.js';
export { readMark } from './reading.js';
export { parseJson } from './markups.js';
export { verdictOn, withVerdict } from './verdicts.js';
export { editTable } from './edit-table.js';
export { columnName } from './parse-table.js';
