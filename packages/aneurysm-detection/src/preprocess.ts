import { type BrainMask, findBrainMask } from '@tomokit/skullstrip';
import { resampleVolume } from '@tomokit/transforms';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type TaskOptions,
  type Volume,
  TomokitError,
  affineDeterminant,
  labelMapOn,
  reorientLike,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { copyOf, formatQuantity } from '@tomokit/volume/internal';
import { type Levels, measureLevels } from './levels.js';
import { mendOutliers } from './outliers.js';
import type { Processing } from './recipe.js';
import { checkScan } from './scan-checks.js';
import { chooseWindow } from './window.js';

/** A skull-stripped scan, with its axes closest to RAS. */
export interface Brain {
  /** The scan with air outside the mask, and with outlier voxels replaced. */
  readonly stripped: Volume;
  readonly mask: LabelMap<Uint8Array>;
  readonly levels: Levels;
  readonly keptMl: number;
  readonly findings: Finding[];
}

type Kept = Omit<BrainMask, 'cut'>;

const millilitres = ({ affine }: Grid, voxels: number): number =>
  (voxels * Math.abs(affineDeterminant(affine))) / 1000;

function keepWhole(scan: Volume): Kept {
  const mask = labelMapOn(scan, new Uint8Array(scan.data.length).fill(1));
  return { mask, keptMl: millilitres(scan, scan.data.length), findings: [] };
}

function keepInside(scan: Volume, given: LabelMap): Kept {
  const { data } = reorientLike(given, scan);
  const mask = labelMapOn(scan, new Uint8Array(data.length));
  let voxels = 0;
  for (let i = 0; i < data.length; i++) voxels += mask.data[i] = +(data[i] !== 0);
  if (voxels === 0) throw new TomokitError('bad-input', 'the mask is empty, so there is nothing to search');
  const keptMl = millilitres(scan, voxels);
  const message = `the mask keeps ${formatQuantity(keptMl)} ml`;
  const findings: Finding[] = [{ severity: 'note', code: 'own-mask', message }];
  return { mask, keptMl, findings };
}

function chooseMask(
  upright: Volume,
  by: Processing['skullStrip'] | LabelMap,
  { signal, onProgress }: TaskOptions,
): Kept | Promise<Kept> {
  if (by === 'none') return keepWhole(upright);
  if (typeof by === 'object' && 'data' in by) return keepInside(upright, by);
  const settings = typeof by === 'string' ? { preset: by } : { preset: 'paper' as const, ...by };
  return findBrainMask(upright, { ...settings, signal, onProgress });
}

function fillOutside({ data }: Volume, { data: mask }: LabelMap, value: number): void {
  for (let from = mask.indexOf(0); from >= 0;) {
    const to = mask.indexOf(1, from);
    data.fill(value, from, to < 0 ? data.length : to);
    from = to < 0 ? to : mask.indexOf(0, to);
  }
}

/** Checks a scan and masks it: by a skull strip, by a given mask on its grid, or not at all. */
export async function isolateBrain(
  scan: Volume,
  by: Processing['skullStrip'] | LabelMap,
  listeners: TaskOptions = {},
): Promise<Brain> {
  listeners.signal?.throwIfAborted();
  const air = checkScan(scan);
  const upright = toClosestRas(scan);
  const { mask, keptMl, findings } = await chooseMask(upright, by, listeners);
  // The only copy of the scan: each step changes it in place.
  const stripped = upright === scan ? volumeOn(scan, copyOf(scan.data)) : upright;
  fillOutside(stripped, mask, air);
  const levels = measureLevels(stripped);
  return {
    stripped,
    mask,
    keptMl,
    findings,
    levels: mendOutliers(stripped, levels) ? measureLevels(stripped) : levels,
  };
}

/** The scan as the network sees it, from 0 to 1, on a grid with the scan's axes. */
export async function normaliseOnto(
  { stripped, levels }: Brain,
  grid: Grid,
  scaling: Processing['scaling'],
): Promise<Volume<Float32Array>> {
  const [low, high] = chooseWindow(levels, scaling);
  const offset = Math.fround(low);
  const width = Math.fround(high - low);
  const { data: values } = await resampleVolume(stripped, { grid });
  for (let i = 0; i < values.length; i++) {
    const value = Math.fround(values[i] - offset) / width;
    values[i] = value < 0 ? 0 : value > 1 ? 1 : value;
  }
  return volumeOn(grid, values);
}
