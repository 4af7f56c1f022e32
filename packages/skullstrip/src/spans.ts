import { type Grid, type LabelMap, type Vec3, labelMapOn, voxelCount } from '@tomokit/volume';

/**
 * A mask that has one run of voxels on each line along x. Filling gives such a mask and erosion keeps it one, so
 * both work on a line's two ends instead of on its voxels.
 */
export interface Spans {
  readonly size: Vec3;
  /** Each line's first x, with y fastest. Infinite at the grid's face. If above `last`, the line is empty. */
  readonly first: Float32Array;
  readonly last: Float32Array;
}

/** One line of a structuring element: its offset, and how many voxels it reaches either way along x. */
interface ElementLine {
  readonly dy: number;
  readonly dz: number;
  readonly reach: number;
}

/** Fills each line along x from its first mark to its last. */
export function fillBetweenMarks(marks: Uint8Array, size: Vec3): Spans {
  const [width, lines] = [size[0], size[1] * size[2]];
  const first = new Float32Array(lines).fill(Infinity);
  const last = new Float32Array(lines).fill(-Infinity);
  for (let line = 0; line < lines; line++) {
    const row = marks.subarray(line * width, (line + 1) * width);
    const [from, to] = [row.indexOf(1), row.lastIndexOf(1)];
    if (from < 0) continue;
    first[line] = from === 0 ? -Infinity : from;
    last[line] = to === width - 1 ? Infinity : to;
  }
  return { size, first, last };
}

/** The voxels no farther than `radius` from the origin, which is in the unit of `spacing`. */
export function ball(radius: number, spacing: Vec3): ElementLine[] {
  const lines = [];
  const [, reachY, reachZ] = spacing.map((step) => Math.floor(radius / step));
  for (let dz = -reachZ; dz <= reachZ; dz++)
    for (let dy = -reachY; dy <= reachY; dy++) {
      const left = radius ** 2 - (dy * spacing[1]) ** 2 - (dz * spacing[2]) ** 2;
      if (left >= 0) lines.push({ dy, dz, reach: Math.floor(Math.sqrt(left) / spacing[0]) });
    }
  return lines;
}

/** Erosion in which all beyond the grid is foreground, so the faces that cut a head are not worn away. */
export function erode(spans: Spans, element: readonly ElementLine[]): Spans {
  const [, height, depth] = spans.size;
  const [first, last] = [spans.first.slice(), spans.last.slice()];
  for (const { dy, dz, reach } of element)
    for (let z = Math.max(0, -dz); z < Math.min(depth, depth - dz); z++)
      for (let y = Math.max(0, -dy); y < Math.min(height, height - dy); y++) {
        const line = z * height + y;
        const neighbour = line + dz * height + dy;
        first[line] = Math.max(first[line], spans.first[neighbour] + reach);
        last[line] = Math.min(last[line], spans.last[neighbour] - reach);
      }
  return { size: spans.size, first, last };
}

/** Draws the spans, by nearest voxel, on a grid that fills the same box. Also counts the voxels drawn. */
export function paintSpans(
  { size, first, last }: Spans,
  grid: Grid,
): { mask: LabelMap<Uint8Array>; voxels: number } {
  const [width, height, depth] = grid.size;
  const data = new Uint8Array(voxelCount(grid));
  const scale = width / size[0];
  let voxels = 0;
  for (let z = 0; z < depth; z++)
    for (let y = 0; y < height; y++) {
      const line =
        Math.floor(((z + 0.5) * size[2]) / depth) * size[1] + Math.floor(((y + 0.5) * size[1]) / height);
      const start = Math.max(0, Math.round(first[line] * scale));
      const end = Math.min(width, Math.round((last[line] + 1) * scale));
      if (start >= end) continue;
      const row = (z * height + y) * width;
      data.fill(1, row + start, row + end);
      voxels += end - start;
    }
  return { mask: labelMapOn(grid, data), voxels };
}
