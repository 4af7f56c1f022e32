import { type OrganPreset, organPresets } from './presets.js';
import { inPaperWindows } from './sconet/presets.js';

/** A row of `organAblation`. */
export interface OrganAblationRow {
  /** As in the SCONet paper's tables. */
  readonly name: string;
  /** The recipe at the paper's size. */
  readonly preset: keyof typeof organPresets;
  /** The same comparison at a size that a laptop trains in minutes. SCONet's grids are 16 and 32. */
  readonly tiny: OrganPreset;
}

const { tiny } = organPresets;
const finer = { ...tiny, architecture: { ...tiny.architecture, gridSize: 32 } };

/** The networks that the SCONet paper compares in its Tables 1 and 2, each with its presets. */
export const organAblation: readonly OrganAblationRow[] = [
  { name: '2D U-Net', preset: 'unet-2d', tiny: organPresets['unet-2d-tiny'] },
  { name: '3D U-Net', preset: 'unet-3d', tiny: organPresets['unet-3d-tiny'] },
  { name: 'SwinUNETR-V2', preset: 'swin-unetr-v2', tiny: organPresets['swin-unetr-v2-tiny'] },
  { name: 'ImPulSe', preset: 'impulse', tiny: organPresets['impulse-tiny'] },
  { name: 'SCONet (A)', preset: 'paper', tiny },
  { name: 'SCONet (B)', preset: 'paper-64', tiny: finer },
  { name: 'SCONet (A), sliding window', preset: 'paper-window', tiny: inPaperWindows(tiny) },
  { name: 'SCONet (B), sliding window', preset: 'paper-64-window', tiny: inPaperWindows(finer) },
];
