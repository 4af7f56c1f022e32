export type { SkullStripOptions, SkullStripPreset, SkullStripResult } from './strip-skull.js';
export { skullStripPresets, stripSkull } from './strip-skull.js';
