import { type Grid, type Vec3, spacingMm, valueRange } from '@tomokit/volume';
import { clamp, lerp } from '@tomokit/volume/internal';
import { type Canvas, type Colour, type Pixel, blendPixel, createCanvas, drawLine, white } from './canvas.js';
import { drawText, letterAdvance, letterHeight } from './lettering.js';

/** A viewing direction for a volume in RAS order. Indices decrease towards the right and the bottom. */
export interface View {
  readonly title: string;
  readonly across: number;
  readonly down: number;
  readonly through: number;
  /** The anatomical directions at the left, right, top and bottom. */
  readonly letters: string;
}

/** Axial, coronal and sagittal, as radiologists hang them: the patient's right is on the left. */
export const views: readonly View[] = [
  { title: 'Axial', across: 0, down: 1, through: 2, letters: 'RLAP' },
  { title: 'Coronal', across: 0, down: 2, through: 1, letters: 'RLSI' },
  { title: 'Sagittal', across: 1, down: 2, through: 0, letters: 'APSI' },
];

/** A view's place on the canvas. A plane of its voxels has the `across` axis fastest. */
export interface Panel extends View {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
  readonly columns: number;
  readonly rows: number;
}

export interface Sheet {
  readonly canvas: Canvas;
  readonly panels: readonly Panel[];
  readonly pixelsPerMm: number;
}

export interface Caption {
  readonly text: string;
  readonly colour: Colour;
}

export const grey: Colour = [200, 200, 200];
const longestSide = 440;
export const margin = 30;
const lineHeight = 2 * letterHeight;

export function drawOrientation(
  canvas: Canvas,
  { left, top, width, height, letters }: Omit<Panel, 'columns' | 'rows'>,
): void {
  const [x, y] = [Math.round(left + width / 2) - 4, Math.round(top + (height - letterHeight) / 2)];
  const places: Pixel[] = [
    [left - 16, y],
    [left + width + 7, y],
    [x, top - letterHeight - 8],
    [x, top + height + 7],
  ];
  places.forEach((place, i) => drawText(canvas, letters[i], place, grey));
}

function drawScaleBar(canvas: Canvas, pixelsPerMm: number, [left, top]: Pixel): void {
  const lengthMm = 10 ** Math.floor(Math.log10(130 / pixelsPerMm));
  const right = left + lengthMm * pixelsPerMm;
  drawLine(canvas, [left, top + letterHeight / 2], [right, top + letterHeight / 2], grey);
  drawText(canvas, `${lengthMm} mm`, [Math.round(right) + 10, top], grey);
}

/** Where each caption starts, in lines that wrap at `right`. */
function flowCaptions(captions: readonly Caption[], [left, top]: Pixel, right: number): Pixel[] {
  let [x, y] = [left, top];
  return captions.map(({ text }) => {
    if (x > left && x + text.length * letterAdvance > right) [x, y] = [left, y + lineHeight];
    const place: Pixel = [x, y];
    x += (text.length + 2) * letterAdvance;
    return place;
  });
}

/** Three empty panels at one scale, with their orientation letters, a scale bar and captions. */
export function createSheet({ size, affine }: Grid, captions: readonly Caption[]): Sheet {
  const extentMm = spacingMm(affine).map((spacing, axis) => spacing * size[axis]);
  const pixelsPerMm = longestSide / Math.max(...extentMm);
  const pixels = extentMm.map((mm) => Math.max(1, Math.round(mm * pixelsPerMm)));
  const tallest = Math.max(pixels[1], pixels[2]);
  let edge = 0;
  const panels = views.map((view): Panel => {
    const [width, height, left] = [pixels[view.across], pixels[view.down], edge + margin];
    edge = left + width + margin;
    const top = margin + Math.floor((tallest - height) / 2);
    return { ...view, left, top, width, height, columns: size[view.across], rows: size[view.down] };
  });
  const footer = tallest + 2 * margin + 6;
  const places = flowCaptions(captions, [margin + 250, footer], edge - margin);
  const canvas = createCanvas(edge, (places.at(-1)?.[1] ?? footer) + lineHeight);
  for (const panel of panels) drawOrientation(canvas, panel);
  drawScaleBar(canvas, pixelsPerMm, [margin, footer]);
  captions.forEach(({ text, colour }, i) => drawText(canvas, text, places[i], colour));
  return { canvas, panels, pixelsPerMm };
}

/** The continuous voxel index at a pixel, along a panel's side that shows `voxels` in `pixels`. */
export function voxelUnder(pixel: number, pixels: number, voxels: number): number {
  return voxels - 0.5 - ((pixel + 0.5) * voxels) / pixels;
}

export function pixelOf(panel: Panel, voxel: Vec3): Pixel {
  const { left, top, width, height, columns, rows } = panel;
  return [
    left + ((columns - 0.5 - voxel[panel.across]) * width) / columns - 0.5,
    top + ((rows - 0.5 - voxel[panel.down]) * height) / rows - 0.5,
  ];
}

/** A plane's finite values. A typed array's `filter` is slow, so it is skipped if all are finite. */
export const finiteIn = (plane: Float32Array): Float32Array =>
  valueRange(plane).every(Number.isFinite) && !plane.includes(NaN) ? plane : plane.filter(Number.isFinite);

/** Paints a plane in greys, interpolated linearly; values at or below `low` are black. */
export function paintPlane(
  canvas: Canvas,
  panel: Panel,
  plane: Float32Array,
  [low, high]: readonly number[],
): void {
  const { left, top, width, height, columns, rows } = panel;
  const brightness = new Float32Array(plane.length);
  for (let i = 0; i < plane.length; i++)
    if (plane[i] > low) brightness[i] = Math.min(1, (plane[i] - low) / (high - low));
  const under = (pixels: number, voxels: number) =>
    new Float64Array(pixels).map((_, i) => clamp(voxelUnder(i, pixels, voxels), 0, voxels - 1));
  const us = under(width, columns);
  under(height, rows).forEach((v, y) => {
    const [upper, lower, down] = [Math.floor(v) * columns, Math.ceil(v) * columns, v % 1];
    for (let x = 0; x < width; x++) {
      const before = Math.floor(us[x]);
      const after = Math.ceil(us[x]);
      const above = lerp(brightness[upper + before], brightness[upper + after], us[x] - before);
      const below = lerp(brightness[lower + before], brightness[lower + after], us[x] - before);
      blendPixel(canvas, left + x, top + y, white, lerp(above, below, down));
    }
  });
}
