// For tomokit's own packages: not part of the public API.
export { renameWhenFree, writeFileAtomically, writeFilesAtomically } from './atomic-write.js';
export { fileSystemError } from './file-errors.js';
export { type Path, toPath } from './paths.js';
export { fileIdentity } from './file-identity.js';
export { type FolderLock, type LockOptions, lockFolder } from './lock.js';
export type { OwnFiles } from './own-files.js';
export { changedFile, fileHash, isChangedSince, openOwnFiles, refusal } from './own-files.js';
