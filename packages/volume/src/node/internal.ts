// For tomokit's own packages: not part of the public API.
export { renameWhenFree, writeFileAtomically, writeFilesAtomically } from './atomic-write.js';
export { fileSystemError } from './file-errors.js';
export { type Path, toPath } from './paths.js';
