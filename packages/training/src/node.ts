export type { DiskCache } from './node/disk-cache.js';
export { openDiskCache } from './node/disk-cache.js';
export type { DiskCheckpointOptions } from './node/disk-checkpoints.js';
export { openDiskCheckpoints } from './node/disk-checkpoints.js';
export type { FolderLock, LockOptions } from '@tomokit/volume/node/internal';
export { lockFolder } from '@tomokit/volume/node/internal';
