import {
  type LabelMap,
  type Vec3,
  type Volume,
  type WorldPoint,
  applyAffine,
  invertAffine,
  perAxis,
} from '@tomokit/volume';
import type { Colour } from './canvas.js';
import { encodePng } from './png.js';
import type { View } from './views.js';

/** A circle on one panel, in millimetres from its middle. */
export interface Ring {
  readonly panel: number;
  readonly rightMm: number;
  readonly downMm: number;
  readonly radiusMm: number;
  readonly kind: 'aneurysm' | 'detection';
}

/**
 * A picture of an error: a PNG of square panels side by side, each `sideMm` wide. The page draws the
 * orientation letters, scale bar and rings over it as SVG, so they stay sharp at any size.
 */
export interface Strip {
  readonly caption: string;
  readonly png: Uint8Array;
  readonly sideMm: number;
  readonly panels: readonly { readonly title: string; readonly letters: string }[];
  readonly rings: readonly Ring[];
}

/** A square slice in world space, along the axes of a view. */
export interface Plane {
  readonly view: View;
  readonly centre: WorldPoint;
  readonly sideMm: number;
  readonly pixels: number;
}

/** The number of grey levels; few keep the PNG small. A pixel's palette index is `tint * greys + grey`. */
export const greys = 48;

function interpolate(
  { data, size: [nx, ny, nz] }: Volume | LabelMap,
  x: number,
  y: number,
  z: number,
): number {
  [x, y, z] = [Math.max(0, x), Math.max(0, y), Math.max(0, z)];
  const at = (x | 0) + nx * ((y | 0) + ny * (z | 0));
  const [dx, dy, dz] = [x < nx - 1 ? 1 : 0, y < ny - 1 ? nx : 0, z < nz - 1 ? nx * ny : 0];
  const [u, v, w] = [x - (x | 0), y - (y | 0), z - (z | 0)];
  let value = 0;
  for (let k = 0, i = at; k < 2; k++, i += dz) {
    const near = data[i] + (data[i + dx] - data[i]) * u;
    const far = data[i + dy] + (data[i + dy + dx] - data[i + dy]) * u;
    value += (near + (far - near) * v) * (k ? w : 1 - w);
  }
  return value;
}

/** The values on a plane, from its top left; NaN beyond the volume. Labels take their nearest voxel. */
export function samplePlane(
  volume: Volume | LabelMap,
  plane: Plane,
  how: 'linear' | 'nearest',
): Float32Array {
  const { view, centre, sideMm, pixels } = plane;
  const {
    data,
    size: [nx, ny, nz],
  } = volume;
  const m = invertAffine(volume.affine);
  const middle = applyAffine(m, centre);
  const stepOf = (axis: number): Vec3 => perAxis((row) => (-m[4 * row + axis] * sideMm) / pixels);
  const [right, down] = [stepOf(view.across), stepOf(view.down)];
  const values = new Float32Array(pixels * pixels).fill(NaN);
  const reach = (pixels - 1) / 2;
  for (let v = -reach, i = 0; v <= reach; v++)
    for (let u = -reach; u <= reach; u++, i++) {
      const x = middle[0] + u * right[0] + v * down[0];
      const y = middle[1] + u * right[1] + v * down[1];
      const z = middle[2] + u * right[2] + v * down[2];
      if (x < -0.5 || y < -0.5 || z < -0.5 || x >= nx - 0.5 || y >= ny - 0.5 || z >= nz - 0.5) continue;
      values[i] =
        how === 'linear'
          ? interpolate(volume, x, y, z)
          : data[((x + 0.5) | 0) + nx * (((y + 0.5) | 0) + ny * ((z + 0.5) | 0))];
    }
  return values;
}

export function greyOf(value: number, [low, high]: readonly number[]): number {
  return value > low ? Math.round((greys - 1) * Math.min(1, (value - low) / (high - low))) : 0;
}

/** Encodes panels of palette indices. Tint i + 1 blends `tints[i]`, a colour and opacity, over the grey. */
export function encodeStrip(
  panels: readonly ArrayLike<number>[],
  tints: readonly (readonly [Colour, number])[] = [],
): Uint8Array {
  const height = Math.sqrt(panels[0].length);
  const width = height * panels.length;
  const data = new Uint8Array(width * height);
  panels.forEach((panel, n) => {
    for (let i = 0; i < panel.length; i++)
      data[Math.floor(i / height) * width + n * height + (i % height)] = panel[i];
  });
  const palette = [[[0, 0, 0], 0] as const, ...tints].flatMap(([colour, opacity]) =>
    Array.from({ length: greys }, (_, grey) =>
      colour.map((part) => Math.round(opacity * part + ((1 - opacity) * 255 * grey) / (greys - 1))),
    ),
  );
  return encodePng({ width, height, data, palette });
}
