import type { SacMeasurement } from '@tomokit/measurements';
import type { Volume, WorldPoint } from '@tomokit/volume';
import { formatQuantity, formatScore } from '@tomokit/volume/internal';
import { type Canvas, type Pixel, amber, blendPixel, createCanvas, drawCircle, white } from './canvas.js';
import { drawText, letterHeight } from './lettering.js';
import { drawSac, drawSacLegend } from './sac-overlay.js';
import { greyOf, greys, samplePlane } from './strip.js';
import { drawOrientation, grey, margin, views } from './views.js';

/** A detection or an aneurysm in a picture. */
export interface Spot {
  readonly centre: WorldPoint;
  readonly sizeMm: number;
  readonly score?: number;
  /** Its sac, as measured on the scan that is pictured. */
  readonly sac?: SacMeasurement;
}

/** An untrained model can give thousands of detections. */
const mostCloseUps = 30;
const pixels = 150;
const leastSideMm = 24;
/** Keeps the circle clear of a sac, which is often larger than its detection. */
const clearanceMm = 2.5;
const [gap, titleHeight] = [44, letterHeight + margin];
const rowWidth = 3 * pixels + 2 * gap + 2 * margin;
const legendHeight = 2 * letterHeight;

function drawCloseUp(
  canvas: Canvas,
  scan: Volume,
  { centre, sizeMm, score, sac }: Spot,
  { number, corner: [x, y], window }: { number: number; corner: Pixel; window: readonly number[] },
): void {
  const outlined = sac?.reason === undefined ? sac : undefined;
  const sideMm = Math.max(leastSideMm, Math.ceil(2 * (outlined?.maxDiameter.lengthMm ?? sizeMm)));
  const scored = score === undefined ? '' : `score ${formatScore(score)}  `;
  drawText(canvas, `${number}.  ${scored}${sac ? '' : `${formatQuantity(sizeMm, 1)} mm`}`, [x, y], amber);
  drawText(canvas, `${sideMm} mm wide`, [x + 2 * (pixels + gap), y], grey);
  views.forEach((view, i) => {
    const [left, top] = [x + i * (pixels + gap), y + titleHeight];
    samplePlane(scan, { view, centre, sideMm, pixels }, 'linear').forEach((value, at) =>
      blendPixel(
        canvas,
        left + (at % pixels),
        top + Math.floor(at / pixels),
        white,
        greyOf(value, window) / (greys - 1),
      ),
    );
    const middle = (pixels - 1) / 2;
    if (outlined) drawSac(canvas, scan, outlined, { view, centre, sideMm, pixels }, [left, top]);
    else
      drawCircle(
        canvas,
        [left + middle, top + middle],
        ((sizeMm / 2 + clearanceMm) * pixels) / sideMm,
        amber,
      );
    drawOrientation(canvas, { ...view, left, top, width: pixels, height: pixels });
  });
  if (sac) drawSacLegend(canvas, sac, [x, y + titleHeight + pixels + margin]);
}

/** Extends the sheet with an axial, a coronal and a sagittal close-up of each spot, along the RAS axes. */
export function withCloseUps(
  sheet: Canvas,
  scan: Volume,
  spots: readonly Spot[],
  window: readonly number[],
): Canvas {
  const shown = spots.slice(0, mostCloseUps);
  if (shown.length === 0) return sheet;
  const rowHeight = titleHeight + pixels + 1.5 * margin + (shown.some(({ sac }) => sac) ? legendHeight : 0);
  const width = Math.max(sheet.width, rowWidth);
  const columns = Math.floor(width / rowWidth);
  const top = sheet.height + letterHeight;
  const canvas = createCanvas(width, top + Math.ceil(shown.length / columns) * rowHeight);
  for (let y = 0; y < sheet.height; y++)
    canvas.data.set(sheet.data.subarray(3 * y * sheet.width, 3 * (y + 1) * sheet.width), 3 * y * width);
  shown.forEach((spot, i) => {
    const corner: Pixel = [
      margin + (i % columns) * Math.floor(width / columns),
      top + Math.floor(i / columns) * rowHeight,
    ];
    drawCloseUp(canvas, scan, spot, { number: i + 1, corner, window });
  });
  return canvas;
}
