import { type Sac, type SacMeasurement, sacLines } from '@tomokit/measurements';
import { type Grid, type WorldPoint, applyAffine, invertAffine, perAxis } from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { type Canvas, type Colour, type Pixel, amber, blendPixel, drawLine } from './canvas.js';
import { drawText, letterAdvance } from './lettering.js';
import type { Plane } from './strip.js';
import { grey } from './views.js';

/** The colours of the diameter, the neck and the height. */
const colours: readonly Colour[] = [
  [86, 180, 233],
  [63, 195, 155],
  [224, 110, 170],
];

/** Draws the outline of the sac's voxels in a plane, and its three lengths projected onto that plane. */
export function drawSac(canvas: Canvas, scan: Grid, sac: Sac, plane: Plane, [left, top]: Pixel): void {
  const { view, centre, sideMm, pixels } = plane;
  const [middle, pixelMm] = [(pixels - 1) / 2, sideMm / pixels];
  const [voxels, toVoxel] = [new Set(sac.voxels), invertAffine(scan.affine)];
  const inside = Array.from({ length: pixels * pixels }, (_, at) => {
    const shifts = { [view.across]: (at % pixels) - middle, [view.down]: Math.floor(at / pixels) - middle };
    const point = perAxis((axis) => centre[axis] - (shifts[axis] ?? 0) * pixelMm);
    const [x, y, z] = applyAffine(toVoxel, point).map(Math.round);
    const [nx, ny] = scan.size;
    return x >= 0 && y >= 0 && x < nx && y < ny && voxels.has((z * ny + y) * nx + x);
  });
  inside.forEach((isInside, at) => {
    if (!isInside && [-pixels, -1, 1, pixels].some((step) => inside[at + step]))
      blendPixel(canvas, left + (at % pixels), top + Math.floor(at / pixels), amber, 1);
  });
  const pixelOf = (point: WorldPoint): Pixel => [
    left + middle - (point[view.across] - centre[view.across]) / pixelMm,
    top + middle - (point[view.down] - centre[view.down]) / pixelMm,
  ];
  sacLines(sac, '').forEach(({ ends: [a, b] }, i) => drawLine(canvas, pixelOf(a), pixelOf(b), colours[i]));
}

export function drawSacLegend(canvas: Canvas, sac: SacMeasurement, [x, y]: Pixel): void {
  if (sac.reason !== undefined) return drawText(canvas, sac.reason, [x, y], grey);
  sacLines(sac, '').forEach(({ name, lengthMm }, i) => {
    const text = `${name.trim()} ${formatQuantity(lengthMm, 1)}`;
    drawText(canvas, text, [x, y], colours[i]);
    x += (text.length + 2) * letterAdvance;
  });
  drawText(canvas, 'mm', [x - letterAdvance, y], grey);
}
