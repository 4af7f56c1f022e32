export type { BrainMask, SkullStripOptions, SkullStripPreset, SkullStripResult } from './strip-skull.js';
export { findBrainMask, skullStripPresets, stripSkull } from './strip-skull.js';
