// What patients and scanners add to a patch. Values are codes, and each function changes the patch in place.
import { type Random, type Vec3, drawIndex, drawNormal, drawUniform, perAxis } from '@tomokit/volume';
import { bodyCode } from './input.js';
import { fatCode } from './palette.js';

export interface RawPatch {
  readonly values: Float32Array;
  readonly labels: Uint8Array;
  readonly size: Vec3;
}

/** Soft tissue starts here: −20 HU in the default window. */
const tissueCode = 90;

/** Adds `change` to the soft tissue of one label within a soft-edged ellipsoid round one of its voxels. */
function addBlob(
  random: Random,
  { values, labels, size }: RawPatch,
  at: number,
  radius: number,
  change: number,
) {
  const [nx, ny] = size;
  const centre = [at % nx, Math.floor(at / nx) % ny, Math.floor(at / (nx * ny))];
  const radii = perAxis(() => radius * drawUniform(random, 0.7, 1.3));
  const [x0, y0, z0] = perAxis((axis) => Math.max(Math.ceil(centre[axis] - radii[axis]), 0));
  const [x1, y1, z1] = perAxis((axis) => Math.min(centre[axis] + radii[axis], size[axis] - 1));
  for (let z = z0; z <= z1; z++)
    for (let y = y0; y <= y1; y++) {
      const across = ((y - centre[1]) / radii[1]) ** 2 + ((z - centre[2]) / radii[2]) ** 2;
      for (let x = x0, i = x0 + nx * (y + ny * z); x <= x1; x++, i++) {
        const depth = radius * (1 - Math.sqrt(across + ((x - centre[0]) / radii[0]) ** 2));
        if (depth <= 0 || labels[i] !== labels[at] || values[i] < tissueCode) continue;
        const changed = values[i] + change * Math.min(depth, 1, (values[i] - tissueCode) / 20);
        values[i] = Math.max(changed, tissueCode + 10);
      }
    }
}

/**
 * Darker and brighter blobs that keep their label: in an organ, cysts, tumours and uneven enhancement; elsewhere,
 * fluid and contrast in the gut and the vessels. `isAllowed` is asked about labels.
 */
export function addBlobs(random: Random, patch: RawPatch, isAllowed: (label: number) => boolean): void {
  const { values, labels } = patch;
  const [large, small] = [drawIndex(random, 30), random() < 0.4 ? drawIndex(random, 3000) : 0];
  for (let n = 0; n < large + small; n++) {
    const at = drawIndex(random, values.length);
    if (values[at] < tissueCode || !isAllowed(labels[at])) continue;
    if (n < large) addBlob(random, patch, at, drawUniform(random, 3, 13), drawUniform(random, -50, 50));
    else if (labels[at] > 0)
      addBlob(random, patch, at, drawUniform(random, 1.5, 3), drawUniform(random, -45, 35));
  }
}

/** Fills the fat, lung and gas round a point of an organ with fluid, as ascites or an effusion does. */
export function addFluid(random: Random, { values, labels, size }: RawPatch, ignored: number): void {
  const at = Array.from({ length: 50 }, () => drawIndex(random, labels.length)).find(
    (voxel) => labels[voxel] > 0 && labels[voxel] < ignored,
  );
  if (at === undefined) return;
  const [nx, ny] = size;
  const [cx, cy, cz] = [at % nx, Math.floor(at / nx) % ny, Math.floor(at / (nx * ny))];
  const [radius, fluid] = [drawUniform(random, 12, 28), drawUniform(random, 98, 116)];
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < ny; y++)
      for (let x = 0; x < nx; x++, i++) {
        if (labels[i] > 0 || values[i] >= fluid) continue;
        const depth = radius - Math.sqrt((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2);
        if (depth > 0) values[i] += (fluid - values[i]) * Math.min(depth, 1);
      }
}

/** Mixes fat into an organ, unevenly, as between the lobules of an ageing pancreas. */
export function addFat(random: Random, { values, labels }: RawPatch, label: number): void {
  const strength = drawUniform(random, 0.1, 0.8);
  for (let i = labels.indexOf(label); i >= 0; i = labels.indexOf(label, i + 1))
    values[i] += (fatCode - values[i]) * strength * random() ** 2;
}

/** Gives each slice this share of both its neighbours. */
export function thickenSlices({ values, size: [nx, ny] }: RawPatch, share: number): void {
  const sharp = values.slice();
  const slice = nx * ny;
  for (let i = slice; i < values.length - slice; i++)
    values[i] += share * (sharp[i - slice] + sharp[i + slice] - 2 * sharp[i]);
}

/** Air lies below the window, so it gets none. A few thousand draws, picked at random, stand for all. */
export function addNoise(random: Random, { values }: RawPatch, deviation: number): void {
  const draws = new Float32Array(2048).map(() => deviation * drawNormal(random));
  let state = drawIndex(random, 2 ** 31);
  for (let i = 0; i < values.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    if (values[i] > bodyCode) values[i] += draws[state >>> 21];
  }
}

/** Ends the field of view at a face, mostly the top or the bottom. What lies beyond is air, labelled `outside`. */
export function cropField(random: Random, { values, labels, size }: RawPatch, outside: number): void {
  const axis = random() < 0.7 ? 2 : drawIndex(random, 2);
  const stride = [1, size[0], size[0] * size[1]][axis];
  const lost = stride * drawIndex(random, size[axis] / 2);
  const period = stride * size[axis];
  for (let start = random() < 0.5 ? 0 : period - lost; start < values.length; start += period) {
    values.fill(0, start, start + lost);
    labels.fill(outside, start, start + lost);
  }
}
