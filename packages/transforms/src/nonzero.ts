import type { Box } from '@tomokit/spline-deform';
import { type LabelMap, type Volume, cropVolume, labelMapOn, perAxis } from '@tomokit/volume';

/** The box of the voxels that are not 0 in some channel, or nothing if there is none. */
export function nonzeroBox(channels: readonly (Volume | LabelMap)[]): Box | undefined {
  const [nx, ny, nz] = channels[0].size;
  let [x0, y0, z0, x1, y1, z1] = [nx, ny, nz, -1, -1, -1];
  for (const { data } of channels)
    for (let z = 0, row = 0; z < nz; z++)
      for (let y = 0; y < ny; y++, row += nx) {
        let [first, last] = [0, nx - 1];
        while (first < nx && data[row + first] === 0) first++;
        if (first === nx) continue;
        while (last > x1 && data[row + last] === 0) last--;
        [x0, y0, z0] = [Math.min(x0, first), Math.min(y0, y), Math.min(z0, z)];
        [x1, y1, z1] = [Math.max(x1, last), Math.max(y1, y), Math.max(z1, z)];
      }
  return x1 < 0 ? undefined : { start: [x0, y0, z0], size: [x1 + 1 - x0, y1 + 1 - y0, z1 + 1 - z0] };
}

/** As `cropVolume`, but a box of the volume's own size gives the volume itself, with no copy. */
export const cropTo = <Voxels extends Volume | LabelMap>(volume: Voxels, box: Box): Voxels =>
  box.size.every((side, axis) => side === volume.size[axis])
    ? volume
    : cropVolume(volume, { ...box, fill: 0 });

/** Undoes `cropTo`: puts the volume back at `start` in a volume of `size`, with zeros round it. */
export const uncrop = <Voxels extends Volume | LabelMap>(
  volume: Voxels,
  start: Box['start'],
  size: Box['size'],
): Voxels => cropTo(volume, { start: perAxis((axis) => 0 - start[axis]), size });

/** The mask of voxels that are not 0 in some channel, with its holes filled (6-connectivity). */
export function nonzeroMask(channels: readonly Volume[]): LabelMap<Uint8Array> {
  const [nx, ny, nz] = channels[0].size;
  const [outside, inside, undecided] = [0, 1, 2];
  const mask = new Uint8Array(nx * ny * nz).fill(undecided);
  for (const { data } of channels) for (let i = 0; i < mask.length; i++) if (data[i] !== 0) mask[i] = inside;

  const seeds: number[] = [];
  function seedRuns(from: number, to: number): void {
    for (let i = from; i < to; i++)
      if (mask[i] === undecided && (i === from || mask[i - 1] !== undecided)) seeds.push(i);
  }
  function flood(): void {
    for (let seed; (seed = seeds.pop()) !== undefined;) {
      if (mask[seed] !== undecided) continue;
      const row = Math.floor(seed / nx);
      let [from, to] = [seed, seed];
      while (from > row * nx && mask[from - 1] === undecided) from--;
      while (to < (row + 1) * nx && mask[to] === undecided) to++;
      mask.fill(outside, from, to);
      if (row % ny > 0) seedRuns(from - nx, to - nx);
      if (row % ny < ny - 1) seedRuns(from + nx, to + nx);
      if (row >= ny) seedRuns(from - nx * ny, to - nx * ny);
      if (row < ny * (nz - 1)) seedRuns(from + nx * ny, to + nx * ny);
    }
  }
  for (let z = 0, row = 0; z < nz; z++)
    for (let y = 0; y < ny; y++, row += nx) {
      if (z === 0 || y === 0 || z === nz - 1 || y === ny - 1) seedRuns(row, row + nx);
      else seeds.push(row, row + nx - 1);
      flood();
    }
  for (let i = 0; i < mask.length; i++) if (mask[i] === undecided) mask[i] = inside;
  return labelMapOn(channels[0], mask);
}
