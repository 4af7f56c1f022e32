// For tomokit's own packages: not part of the public API.
export { matchChannels } from './channels.js';
export { checkCases, mapPaths, nameKey, splits } from './dataset.js';
export { placeOnScan } from './place-on-scan.js';
export { abdomenNames } from './default-numbering.js';
export { formatLabelNames, namingOption } from './label-names.js';
export { parseOwnSplit } from './own-split.js';
export { isHeldOut } from './splits.js';
export { regionsOfOrgan } from './regions.js';
export { disagreement, distinctOrgans, findOrgan, isRelated } from './organ-names.js';
export { boundsOf, isSameScan, sampledBytes, savedForScan, scanOfSaved } from './scan-id.js';
