import * as tf from '@tensorflow/tfjs-core';
import { type SkullStripResult, stripSkull } from '@tomokit/skullstrip';
import {
  type Grid,
  type TaskOptions,
  TomokitError,
  type Volume,
  labelMapOn,
  spacingMm,
  valueRange,
  volumeOn,
} from '@tomokit/volume';
import type { Processing } from './recipe.js';
import { resampleAlongAxes, takeValues } from './resample.js';
import { chooseWindow } from './window.js';

/** Over twice a head. The network's grid grows with the extent, whatever the number of voxels. */
const maxExtentMm = 600;
/** Less than this holds no aneurysm with its vessel. */
const minExtentMm = 3;

/** Refuses a scan that cannot be an angiogram of a head. */
export function checkScan({ data, size, affine }: Volume): void {
  const extentMm = spacingMm(affine).map((mm, axis) => mm * size[axis]);
  const tooLarge = Math.max(...extentMm) > maxExtentMm;
  if (tooLarge || Math.min(...extentMm) < minExtentMm) {
    throw new TomokitError(
      tooLarge ? 'too-large' : 'bad-input',
      `the scan spans ${extentMm.map((mm) => Number(mm.toPrecision(3))).join('×')} mm, and each side must be ` +
        `${minExtentMm} to ${maxExtentMm} mm: check that it is a 3D scan of a head, with its spacing in millimetres`,
    );
  }
  const [min, max] = valueRange(data);
  if (!Number.isFinite(max - min) || data.includes(NaN)) {
    throw new TomokitError('bad-input', 'the scan holds NaN or infinite values: replace them with 0');
  }
  if (min === max) throw new TomokitError('bad-input', `the scan is constant: every voxel is ${min}`);
}

/** The scan without its skull, or whole for `none`. */
export async function isolateBrain(
  scan: Volume,
  preset: Processing['skullStrip'],
  { signal, onProgress }: TaskOptions,
): Promise<Pick<SkullStripResult, 'stripped' | 'mask' | 'findings'>> {
  if (preset !== 'none') return stripSkull(scan, { preset, signal, onProgress });
  return { stripped: scan, mask: labelMapOn(scan, new Uint8Array(scan.data.length).fill(1)), findings: [] };
}

/** The scan as the network sees it, from 0 to 1, on a grid with the scan's axes. */
export async function normaliseOnto(
  scan: Volume,
  grid: Grid,
  scaling: Processing['scaling'],
): Promise<Volume<Float32Array>> {
  const [low, high] = chooseWindow(scan, scaling);
  const scaled = tf.tidy(() =>
    tf.clipByValue(tf.div(tf.sub(resampleAlongAxes(scan, grid), low), high - low), 0, 1),
  );
  return volumeOn(grid, await takeValues(scaled));
}
