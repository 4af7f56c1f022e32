import {
  type LabelMap,
  type Volume,
  type WorldPoint,
  applyAffine,
  assertSameGrid,
  labelMapOn,
  perAxis,
  spacingMm,
} from '@tomokit/volume';
import { checkLabelMap, checkVolume, closestRasGrid } from '@tomokit/volume/internal';
import type { Colour } from './canvas.js';
import { sliceAreas, windowOf } from './segmentation-overview.js';
import { type Strip, encodeStrip, greyOf, greys, samplePlane } from './strip.js';
import { views } from './views.js';

/** The outcomes for a voxel. In an error map, `errorKinds[i]` has the value i + 1. */
export const errorKinds: readonly { name: string; colour: Colour; opacity: number }[] = [
  { name: 'agreed', colour: [0, 158, 115], opacity: 0.25 },
  { name: 'missed', colour: [86, 180, 233], opacity: 0.85 },
  { name: 'predicted in excess', colour: [213, 94, 0], opacity: 0.85 },
  { name: 'another organ', colour: [240, 228, 66], opacity: 0.85 },
];
const [agreed, missed, excess, confused] = [1, 2, 3, 4];
const pixels = 224;

function errorMap(reference: LabelMap, prediction: LabelMap): LabelMap {
  const [expected, actual] = [reference.data, prediction.data];
  const data = new Uint8Array(expected.length);
  for (let i = 0; i < data.length; i++) {
    if (expected[i] === 0) data[i] = actual[i] && excess;
    else data[i] = actual[i] === expected[i] ? agreed : actual[i] === 0 ? missed : confused;
  }
  return labelMapOn(reference, data);
}

/**
 * Renders a segmentation's errors on the axial, coronal and sagittal slices that have the most wrong voxels,
 * cropped to the organs. The reference and the prediction must have the same grid and label numbers.
 */
export function renderOrganErrors(
  scan: Volume,
  reference: LabelMap,
  prediction: LabelMap,
  caption: string,
): Strip {
  checkVolume(scan, 'the scan');
  checkLabelMap(reference, 'the reference');
  checkLabelMap(prediction, 'the prediction');
  assertSameGrid(reference, prediction);
  const errors = errorMap(reference, prediction);
  const grid = closestRasGrid(errors);
  const areas = [...sliceAreas(errors, grid)];
  const spans = grid.size.map((length, axis) => {
    // Agreed voxels only break ties.
    const merit = Array.from({ length }, (_, slice) =>
      areas.reduce(
        (sum, [kind, own]) => sum + own[axis][slice] * (kind === agreed ? 1e-9 : 1),
        areas.length ? 0 : 1,
      ),
    );
    const [first, last] = [merit.findIndex(Boolean), merit.findLastIndex(Boolean)];
    const lengthMm = (last - first + 1) * spacingMm(grid.affine)[axis];
    return { middle: (first + last) / 2, lengthMm, worst: merit.indexOf(Math.max(...merit)) };
  });
  const sideMm = 1.15 * Math.max(...spans.map(({ lengthMm }) => lengthMm));
  const centreOf = (through: number): WorldPoint =>
    applyAffine(
      grid.affine,
      perAxis((axis) => spans[axis][axis === through ? 'worst' : 'middle']),
    );
  const planes = views.map((view) => ({ view, centre: centreOf(view.through), sideMm, pixels }));
  const values = planes.map((plane) => samplePlane(scan, plane, 'linear'));
  const window = windowOf(values[0]);
  const panels = planes.map((plane, n) =>
    samplePlane(errors, plane, 'nearest').map(
      (kind, i) => (kind || 0) * greys + greyOf(values[n][i], window),
    ),
  );
  const png = encodeStrip(
    panels,
    errorKinds.map(({ colour, opacity }) => [colour, opacity]),
  );
  return { caption, png, sideMm, panels: views, rings: [] };
}
