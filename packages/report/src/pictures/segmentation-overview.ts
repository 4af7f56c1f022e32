import {
  type Grid,
  type LabelMap,
  type Volume,
  invertAffine,
  multiplyAffines,
  perAxis,
  percentiles,
} from '@tomokit/volume';
import { checkLabelMap, checkVolume, closestRasGrid, forEachRun } from '@tomokit/volume/internal';
import { type Canvas, type Colour, blendPixel } from './canvas.js';
import { encodePng } from './png.js';
import { type Panel, createSheet, finiteIn, grey, paintPlane, voxelUnder } from './views.js';

/** The options of `renderSegmentationOverview`. */
export interface SegmentationOverviewOptions {
  /** The names for the legend, by label number. A label without a name is shown by its number. */
  readonly names?: Readonly<Record<number, string>>;
}

/** Okabe and Ito's palette, which colour-blind readers can tell apart. */
const palette: readonly Colour[] = [
  [230, 159, 0],
  [86, 180, 233],
  [0, 158, 115],
  [240, 228, 66],
  [204, 121, 167],
  [213, 94, 0],
  [0, 114, 178],
];
const softTissueHu = [-160, 240];

/** Past the palette, hues step by the golden angle, so that neighbouring labels differ most. */
export function colourOf(label: number): Colour {
  if (Math.abs(label) <= palette.length) return palette[Math.abs(label) - 1];
  const level = (turn: number) => Math.round(170 + 85 * Math.cos(2.39996 * label + (2 * Math.PI * turn) / 3));
  return [level(0), level(1), level(2)];
}

function countAlong(areas: Int32Array, slice: number, step: number, length: number): void {
  // Along two axes, a run usually stays in one slice. Rounding may leave a step that is not quite 0.
  if (slice >= 0 && slice < areas.length && Math.floor(slice + step * length) === (slice | 0))
    areas[slice | 0] += length;
  else
    for (let n = 0; n < length; n++, slice += step)
      if (slice >= 0 && slice < areas.length) areas[slice | 0]++;
}

/** For each label and each axis of `grid`, how many of its voxels lie in each slice. */
export function sliceAreas(labels: LabelMap, grid: Grid): Map<number, Int32Array[]> {
  const m = Float64Array.from(multiplyAffines(invertAffine(grid.affine), labels.affine));
  const byLabel = new Map<number, Int32Array[]>();
  // Mirrors `byLabel`, since an array is much quicker to index than a Map.
  const known: Int32Array[][] = [];
  forEachRun(labels, ({ label, x, y, z, length }) => {
    let areas = known[label];
    if (!areas)
      byLabel.set(label, (areas = known[label] = grid.size.map((slices) => new Int32Array(slices))));
    countAlong(areas[0], m[0] * x + m[1] * y + m[2] * z + m[3] + 0.5, m[0], length);
    countAlong(areas[1], m[4] * x + m[5] * y + m[6] * z + m[7] + 0.5, m[4], length);
    countAlong(areas[2], m[8] * x + m[9] * y + m[10] * z + m[11] + 0.5, m[8], length);
  });
  return byLabel;
}

/** The slice that shows most of every organ, small ones counting as much as large; the middle one on a tie. */
function bestSlice(areasByOrgan: readonly Int32Array[], slices: number): number {
  const merit = new Float64Array(slices);
  for (const areas of areasByOrgan) {
    const largest = Math.max(1, ...areas);
    areas.forEach((area, slice) => (merit[slice] += Math.sqrt(area / largest)));
  }
  return merit.reduce((best, value, slice) => (value > merit[best] ? slice : best), Math.floor(slices / 2));
}

/** Samples one slice of `grid` by nearest neighbour, with 0 outside the volume. */
function planeOf(volume: Volume | LabelMap, grid: Grid, panel: Panel, slice: number): Float32Array {
  const { data, size } = volume;
  const { across, down, through, columns, rows } = panel;
  const m = multiplyAffines(invertAffine(volume.affine), grid.affine);
  const plane = new Float32Array(columns * rows);
  for (let v = 0, i = 0; v < rows; v++) {
    const start = perAxis(
      (axis) => m[4 * axis + down] * v + m[4 * axis + through] * slice + m[4 * axis + 3] + 0.5,
    );
    for (let u = 0; u < columns; u++, i++) {
      const x = start[0] + m[across] * u;
      const y = start[1] + m[4 + across] * u;
      const z = start[2] + m[8 + across] * u;
      if (x < 0 || y < 0 || z < 0 || x >= size[0] || y >= size[1] || z >= size[2]) continue;
      plane[i] = data[(x | 0) + size[0] * ((y | 0) + size[1] * (z | 0))];
    }
  }
  return plane;
}

/** The display window. A plane with values under −50, like fat in HU, is taken for a CT. */
export function windowOf(plane: Float32Array): readonly number[] {
  const finite = finiteIn(plane);
  if (finite.length === 0) return softTissueHu;
  const [low, high] = percentiles(finite, [0, 99.5]);
  return low < -50 ? softTissueHu : [low, high];
}

function paintLabels(canvas: Canvas, panel: Panel, plane: Float32Array): void {
  const { left, top, width, height, columns, rows } = panel;
  const under = (pixels: number, voxels: number) =>
    new Int32Array(pixels).map((_, i) => Math.round(voxelUnder(i, pixels, voxels)));
  const [us, vs] = [under(width, columns), under(height, rows)];
  const labelAt = (x: number, y: number): number =>
    x < 0 || y < 0 || x >= width || y >= height ? 0 : plane[vs[y] * columns + us[x]];
  const colours: Colour[] = [];
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const label = labelAt(x, y);
      if (label === 0) continue;
      const isInner =
        labelAt(x - 1, y) === label &&
        labelAt(x + 1, y) === label &&
        labelAt(x, y - 1) === label &&
        labelAt(x, y + 1) === label;
      blendPixel(canvas, left + x, top + y, (colours[label] ??= colourOf(label)), isInner ? 0.3 : 1);
    }
}

/** A PNG of three slices through the organs, which are tinted and outlined. The labels may be on any grid. */
export function renderSegmentationOverview(
  scan: Volume,
  labels: LabelMap,
  { names = {} }: SegmentationOverviewOptions = {},
): Uint8Array {
  checkVolume(scan, 'the scan');
  checkLabelMap(labels, 'the labels');
  const upright = closestRasGrid(scan);
  const areas = sliceAreas(labels, upright);
  const slices = perAxis((axis) =>
    bestSlice(
      [...areas.values()].map((organ) => organ[axis]),
      upright.size[axis],
    ),
  );
  const legend = [...areas.keys()]
    .sort((a, b) => a - b)
    .map((label) => ({ text: names[label] ?? `label ${label}`, colour: colourOf(label) }));
  const { canvas, panels } = createSheet(
    upright,
    legend.length > 0 ? legend : [{ text: 'no organ found', colour: grey }],
  );
  const planes = panels.map((panel) => planeOf(scan, upright, panel, slices[panel.through]));
  const window = windowOf(planes[0]);
  panels.forEach((panel, i) => {
    paintPlane(canvas, panel, planes[i], window);
    paintLabels(canvas, panel, planeOf(labels, upright, panel, slices[panel.through]));
  });
  return encodePng(canvas);
}
