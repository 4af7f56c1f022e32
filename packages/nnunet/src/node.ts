export type { TotalSegmentatorOptions } from './totalsegmentator/open.js';
export { readNnunet, readTotalSegmentator } from './node/read.js';
export { findWeights, weightsFolders } from './node/weights-folders.js';
