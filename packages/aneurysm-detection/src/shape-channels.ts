import * as tf from '@tensorflow/tfjs-core';
import { filterAxis } from '@tomokit/ops3d';
import { type LabelMap, type Volume, cropVolume, perAxis, volumeOn } from '@tomokit/volume';
import type { Processing } from './recipe.js';
import { takeValues } from './resample.js';

type ShapeOptions = Pick<Processing, 'shapeScalesMm' | 'voxelMm' | 'contextVoxels'>;

/** The blurred value, the slope, three curvatures of the signal and two of its level surface. */
const channelsPerScale = 7;

export function channelCount({ shapeScalesMm }: Pick<ShapeOptions, 'shapeScalesMm'>): number {
  return 1 + channelsPerScale * shapeScalesMm.length;
}

function blur(cube: tf.Tensor, sigma: number): tf.Tensor {
  const reach = Math.ceil(2.5 * sigma);
  const taps = Array.from({ length: 2 * reach + 1 }, (_, i) => Math.exp(-0.5 * ((i - reach) / sigma) ** 2));
  const total = taps.reduce((sum, tap) => sum + tap);
  const weights = taps.map((tap) => tap / total);
  return [0, 1, 2].reduce((x, axis) => filterAxis(x, weights, { axis, border: 'repeat' }), cube);
}

/** cos(acos(x) / 3) to 10⁻⁶, and several times faster: a least-squares polynomial in √((1 + x) / 2). */
function cosineOfThird(x: number): number {
  const u = Math.sqrt((1 + x) / 2);
  return (
    0.500000057 +
    u *
      (0.577345935 +
        u *
          (-0.111030397 +
            u *
              (0.052814985 + u * (-0.030200054 + u * (0.016038063 + u * (-0.006107035 + u * 0.001138489))))))
  );
}

interface Layout {
  readonly side: number;
  readonly rim: number;
  readonly channels: number;
}

/** Writes one scale's channels. Derivatives are multiplied by `sigma`, which makes the scales comparable. */
function describeScale(
  v: Float32Array,
  sigma: number,
  { side, rim, channels }: Layout,
  out: Float32Array,
  at: number,
): void {
  const dy = side;
  const dz = side * side;
  const slopeGain = 2 * sigma;
  const curvatureGain = 4 * sigma * sigma;
  for (let z = rim; z < side - rim; z++)
    for (let y = rim; y < side - rim; y++)
      for (let i = z * dz + y * dy + rim, end = i + side - 2 * rim; i < end; i++, at += channels) {
        const gx = v[i + 1] - v[i - 1];
        const gy = v[i + dy] - v[i - dy];
        const gz = v[i + dz] - v[i - dz];
        const mean = (v[i + 1] + v[i - 1] + v[i + dy] + v[i - dy] + v[i + dz] + v[i - dz]) / 3 - 2 * v[i];
        // The Hessian less its mean eigenvalue.
        const xx = v[i + 1] + v[i - 1] - 2 * v[i] - mean;
        const yy = v[i + dy] + v[i - dy] - 2 * v[i] - mean;
        const zz = -xx - yy;
        const xy = (v[i + 1 + dy] + v[i - 1 - dy] - v[i + 1 - dy] - v[i - 1 + dy]) / 4;
        const xz = (v[i + 1 + dz] + v[i - 1 - dz] - v[i + 1 - dz] - v[i - 1 + dz]) / 4;
        const yz = (v[i + dy + dz] + v[i - dy - dz] - v[i + dy - dz] - v[i - dy + dz]) / 4;
        const spread =
          Math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-12;
        const determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);
        const skew = Math.min(Math.max(determinant / (2 * spread * spread * spread), -1), 1);
        const cosine = cosineOfThird(skew);
        const sine = Math.sqrt(3 * Math.abs(1 - cosine * cosine));
        // The same Hessian within the plane across the gradient, from its trace and its norm there.
        const slopeSquared = gx * gx + gy * gy + gz * gz + 1e-12;
        const hx = xx * gx + xy * gy + xz * gz;
        const hy = xy * gx + yy * gy + yz * gz;
        const hz = xz * gx + yz * gy + zz * gz;
        const along = (gx * hx + gy * hy + gz * hz) / slopeSquared;
        const normAcross =
          6 * spread * spread - (2 * (hx * hx + hy * hy + hz * hz)) / slopeSquared + along * along;
        const gap = Math.sqrt(Math.abs(normAcross / 2 - (along * along) / 4));
        out[at] = v[i];
        out[at + 1] = slopeGain * Math.sqrt(slopeSquared);
        out[at + 2] = 2 * curvatureGain * (mean + 2 * spread * cosine);
        out[at + 3] = curvatureGain * (mean + spread * (sine - cosine));
        out[at + 4] = curvatureGain * (mean - spread * (sine + cosine));
        out[at + 5] = 2 * curvatureGain * (mean - along / 2 + gap);
        out[at + 6] = curvatureGain * (mean - along / 2 - gap);
      }
}

/** A cube without its outer `rim` voxels. */
export function withoutRim<Cube extends Volume | LabelMap>(cube: Cube, rim: number): Cube {
  return cropVolume(cube, { start: [rim, rim, rim], size: perAxis((axis) => cube.size[axis] - 2 * rim) });
}

/**
 * The network's input for a cube without its rim, channels last: the scan, then at each scale its blurred value,
 * slope and Hessian eigenvalues, largest first. None changes when the anatomy turns, so the network need not
 * learn a bulge in every orientation.
 */
export async function shapeChannels(cube: Volume, options: ShapeOptions): Promise<Float32Array> {
  const { shapeScalesMm, voxelMm, contextVoxels: rim } = options;
  if (shapeScalesMm.length === 0) return new Float32Array(withoutRim(cube, rim).data);
  const [side] = cube.size;
  const channels = channelCount(options);
  // The root brings dim vessels nearer to bright ones.
  const roots = new Float32Array(cube.data);
  for (let i = 0; i < roots.length; i++) roots[i] = Math.sqrt(roots[i]);
  const inner = withoutRim(volumeOn(cube, roots), rim).data;
  const out = new Float32Array(channels * inner.length);
  for (let i = 0; i < inner.length; i++) out[channels * i] = inner[i];
  for (const [index, scaleMm] of shapeScalesMm.entries()) {
    const sigma = scaleMm / voxelMm;
    const blurred = await takeValues(tf.tidy(() => blur(tf.tensor3d(roots, [side, side, side]), sigma)));
    describeScale(blurred, sigma, { side, rim, channels }, out, 1 + channelsPerScale * index);
  }
  return out;
}
