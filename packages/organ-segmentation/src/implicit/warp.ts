// Reads a patch and its labels through a random rotation, zoom and spline deformation.
import { drawWarp, sourcePoints } from '@tomokit/spline-deform';
import {
  type Affine,
  type Grid,
  type Random,
  type Vec3,
  applyAffine,
  drawNormal,
  drawUniform,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  perAxis,
  scalingAffine,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { voxelAt } from '@tomokit/volume/internal';
import type { RawPatch } from './anatomy.js';
import type { ImplicitPreset } from './settings.js';

/** The warp is computed exactly at knots this many voxels apart, and interpolated linearly between. */
const knotStep = 8;

export interface Placement {
  /** The patch, in the frame of the warped body, whose centre is at 0. */
  readonly grid: Grid;
  /** For each knot, x fastest: the continuous index of the scan that it shows. */
  readonly knots: readonly Vec3[];
}

/** A scan's slices from `first` on. Each voxel holds 256 times its label, plus its code. */
export interface Slab {
  readonly voxels: Uint16Array;
  readonly size: Vec3;
  readonly first: number;
}

const knotCounts = (size: Vec3): Vec3 => perAxis((axis) => Math.ceil(size[axis] / knotStep) + 1);

function turnAbout(axis: number, degrees: number): Affine {
  const affine = scalingAffine([1, 1, 1]);
  const [a, b, angle] = [(axis + 1) % 3, (axis + 2) % 3, (degrees * Math.PI) / 180];
  affine[5 * a] = affine[5 * b] = Math.cos(angle);
  affine[4 * a + b] = -(affine[4 * b + a] = Math.sin(angle));
  return affine;
}

/** A patch round the point `aim` of a scan. It is never a mirror image. */
export function drawPlacement(
  random: Random,
  { scan, centre, aim }: { scan: Grid; centre: Vec3; aim: Vec3 },
  { preprocessing: { patchVoxels: size, voxelMm }, training: { augmentation } }: ImplicitPreset,
): Placement {
  const { rotationDegrees, zoom, displacementMm } = augmentation;
  const overall = drawUniform(random, -1, 1);
  const stretch = perAxis(() => zoom ** (overall + drawUniform(random, -0.5, 0.5)));
  const toScan = [0.5, 0.5, 1].reduce(
    (affine, share, axis) =>
      multiplyAffines(affine, turnAbout(axis, share * rotationDegrees * drawNormal(random))),
    scalingAffine(stretch, centre),
  );
  const cube = { centre: applyAffine(invertAffine(toScan), aim), sideVoxels: Math.max(...size), voxelMm };
  const warp = drawWarp(random, { shiftMm: 0, rotation: 'none', displacementMm, latticeNodes: 5 });
  const corner = perAxis((axis) => cube.centre[axis] - ((size[axis] - 1) * voxelMm) / 2);
  const toIndex = multiplyAffines(invertAffine(scan.affine), toScan);
  const counts = knotCounts(size);
  const points = Array.from({ length: voxelCount({ size: counts }) }, (_, i) => {
    const knot = voxelAt(i, counts);
    return perAxis((axis) => corner[axis] + knot[axis] * knotStep * voxelMm);
  });
  const knots = sourcePoints(points, cube, warp).map((point) => applyAffine(toIndex, point));
  return { grid: { size, affine: scalingAffine([voxelMm, voxelMm, voxelMm], corner) }, knots };
}

/**
 * Warps a patch. `curves` apply before interpolation, so an organ with a new intensity keeps soft edges.
 * Labels are nearest-neighbour. Beyond the slab the value is 0 and the label is `outside`.
 */
export function readThrough(
  { voxels, size: [nx, ny, nz], first }: Slab,
  { grid, knots }: Placement,
  curves: Float32Array,
  outside: number,
): RawPatch {
  const { size } = grid;
  const values = new Float32Array(voxelCount(grid));
  const labels = new Uint8Array(values.length).fill(outside);
  const [kx, ky] = knotCounts(size);
  const flat = Float64Array.from(knots.flat());
  const line = new Float64Array(3 * kx);
  const lerp = (a: number, b: number, t: number): number => a + t * (b - a);

  function readRow(at: number): void {
    for (let x = 0; x < size[0]; x++) {
      const knot = 3 * Math.floor(x / knotStep);
      const t = (x % knotStep) / knotStep;
      let u = lerp(line[knot], line[knot + 3], t);
      let v = lerp(line[knot + 1], line[knot + 4], t);
      let w = lerp(line[knot + 2], line[knot + 5], t) - first;
      if (!(u >= 0 && v >= 0 && w >= 0 && u < nx - 1 && v < ny - 1 && w < nz - 1)) continue;
      const near = (u | 0) + nx * ((v | 0) + ny * (w | 0));
      const far = near + nx * ny;
      u -= u | 0;
      v -= v | 0;
      w -= w | 0;
      const a = lerp(curves[voxels[near]], curves[voxels[near + 1]], u);
      const b = lerp(curves[voxels[near + nx]], curves[voxels[near + nx + 1]], u);
      const c = lerp(curves[voxels[far]], curves[voxels[far + 1]], u);
      const d = lerp(curves[voxels[far + nx]], curves[voxels[far + nx + 1]], u);
      values[at + x] = lerp(lerp(a, b, v), lerp(c, d, v), w);
      labels[at + x] = voxels[near + ((2 * u) | 0) + nx * (((2 * v) | 0) + ny * ((2 * w) | 0))] >> 8;
    }
  }

  for (let z = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++) {
      const low = line.length * (Math.floor(y / knotStep) + ky * Math.floor(z / knotStep));
      const high = low + line.length * ky;
      const [s, t] = [(y % knotStep) / knotStep, (z % knotStep) / knotStep];
      for (let i = 0; i < line.length; i++) {
        const below = lerp(flat[low + i], flat[low + line.length + i], s);
        line[i] = lerp(below, lerp(flat[high + i], flat[high + line.length + i], s), t);
      }
      readRow(size[0] * (y + size[1] * z));
    }
  return { image: volumeOn(grid, values), labels: labelMapOn(grid, labels) };
}
