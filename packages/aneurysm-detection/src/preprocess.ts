import { stripSkull } from '@tomokit/skullstrip';
import {
  type Finding,
  type Grid,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  affineDeterminant,
  labelMapOn,
  reorientLike,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { type Levels, measureLevels } from './levels.js';
import { withoutOutliers } from './outliers.js';
import type { Processing } from './recipe.js';
import { resampleAlongAxes, takeValues } from './resample.js';
import { checkScan } from './scan-checks.js';
import { chooseWindow } from './window.js';

/** What is left of a scan, with its axes closest to RAS. */
export interface Brain {
  /** Air outside the mask, and with no faulty voxels. */
  readonly stripped: Volume;
  readonly mask: LabelMap<Uint8Array>;
  readonly levels: Levels;
  readonly keptMl: number;
  readonly findings: Finding[];
}

type Kept = Omit<Brain, 'levels'>;

function fillOutside(scan: Volume, mask: LabelMap, value: number): Volume {
  const data = scan.data.slice();
  for (let i = 0; i < data.length; i++) if (mask.data[i] === 0) data[i] = value;
  return volumeOn(scan, data);
}

const millilitres = ({ affine }: Grid, voxels: number): number =>
  (voxels * Math.abs(affineDeterminant(affine))) / 1000;

function keepWhole(scan: Volume): Kept {
  const mask = labelMapOn(scan, new Uint8Array(scan.data.length).fill(1));
  return { stripped: scan, mask, keptMl: millilitres(scan, scan.data.length), findings: [] };
}

function keepInside(scan: Volume, given: LabelMap, air: number): Kept {
  const { data } = reorientLike(given, scan);
  const mask = labelMapOn(scan, new Uint8Array(data.length));
  let voxels = 0;
  for (let i = 0; i < data.length; i++) voxels += mask.data[i] = +(data[i] !== 0);
  if (voxels === 0) throw new TomokitError('bad-input', 'the mask is empty, so there is nothing to search');
  const keptMl = millilitres(scan, voxels);
  const message = `the mask keeps ${formatQuantity(keptMl)} ml`;
  const findings: Finding[] = [{ severity: 'note', code: 'own-mask', message }];
  return { stripped: fillOutside(scan, mask, air), mask, keptMl, findings };
}

/** Checks a scan, and keeps what a skull strip does, what lies in a mask on its grid, or all of it. */
export async function isolateBrain(
  scan: Volume,
  by: Processing['skullStrip'] | LabelMap,
  { signal, onProgress }: TaskOptions = {},
): Promise<Brain> {
  signal?.throwIfAborted();
  const air = checkScan(scan);
  const upright = toClosestRas(scan);
  let kept: Kept;
  if (typeof by === 'object' && 'data' in by) kept = keepInside(upright, by, air);
  else if (by === 'none') kept = keepWhole(upright);
  else {
    const settings = typeof by === 'string' ? { preset: by } : { preset: 'paper' as const, ...by };
    const result = await stripSkull(upright, { ...settings, signal, onProgress });
    // The skull strip leaves 0, which on a scale with an offset is not air.
    kept = result.cut && air !== 0 ? { ...result, stripped: fillOutside(upright, result.mask, air) } : result;
  }
  const levels = measureLevels(kept.stripped);
  const stripped = withoutOutliers(kept.stripped, levels);
  return { ...kept, stripped, levels: stripped === kept.stripped ? levels : measureLevels(stripped) };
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
  const values = await takeValues(resampleAlongAxes(stripped, grid));
  for (let i = 0; i < values.length; i++) {
    const value = Math.fround(values[i] - offset) / width;
    values[i] = value < 0 ? 0 : value > 1 ? 1 : value;
  }
  return volumeOn(grid, values);
}
