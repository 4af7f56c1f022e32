// Darker and brighter blobs that keep their label: cysts, tumours and uneven enhancement.
import {
  type LabelMap,
  type Random,
  type Vec3,
  type Volume,
  drawUniform,
  perAxis,
  volumeOn,
} from '@tomokit/volume';
import { checkVolume, voxelAt } from '@tomokit/volume/internal';
import type { Range } from './normalise.js';

/** A soft-edged ellipsoid. Lengths are in voxels. */
export interface Lesion {
  /** The flat index of its centre voxel. Only voxels with the same label as that one are changed. */
  readonly voxel: number;
  readonly radius: number;
  readonly radii: Vec3;
  /** What is added to the intensity inside. */
  readonly change: number;
}

/** Draws a lesion centred on a voxel, with its radius and intensity change from these ranges. */
export function drawLesion(
  random: Random,
  voxel: number,
  ranges: { radiusVoxels: Range; change: Range },
): Lesion {
  const [radius, change] = [
    drawUniform(random, ...ranges.radiusVoxels),
    drawUniform(random, ...ranges.change),
  ];
  return { voxel, radius, change, radii: perAxis(() => radius * drawUniform(random, 0.7, 1.3)) };
}

/** Which intensities `addLesions` changes. */
export interface LesionOptions {
  /** Darker voxels, such as fat and air, are left alone. Default: none are. */
  readonly floor?: number;
  /**
   * The change fades in over this much above `floor`. No voxel is changed to below `floor` + `fade`/2.
   * Default 1.
   */
  readonly fade?: number;
}

/** The image with these lesions. */
export function addLesions(
  image: Volume,
  { data: labels }: LabelMap,
  lesions: readonly Lesion[],
  { floor = -Infinity, fade = 1 }: LesionOptions = {},
): Volume<Float32Array> {
  checkVolume(image, 'the image');
  const { size } = image;
  const [nx, ny] = size;
  const values = new Float32Array(image.data);
  function add({ voxel, radius, radii, change }: Lesion): void {
    const centre = voxelAt(voxel, size);
    const [x0, y0, z0] = perAxis((axis) => Math.max(Math.ceil(centre[axis] - radii[axis]), 0));
    const [x1, y1, z1] = perAxis((axis) => Math.min(centre[axis] + radii[axis], size[axis] - 1));
    for (let z = z0; z <= z1; z++)
      for (let y = y0; y <= y1; y++) {
        const across = ((y - centre[1]) / radii[1]) ** 2 + ((z - centre[2]) / radii[2]) ** 2;
        for (let x = x0, i = x0 + nx * (y + ny * z); x <= x1; x++, i++) {
          const depth = radius * (1 - Math.sqrt(across + ((x - centre[0]) / radii[0]) ** 2));
          if (depth <= 0 || labels[i] !== labels[voxel] || values[i] < floor) continue;
          const changed = values[i] + change * Math.min(depth, 1, (values[i] - floor) / fade);
          values[i] = Math.max(changed, floor + fade / 2);
        }
      }
  }
  lesions.forEach(add);
  return volumeOn(image, values);
}
