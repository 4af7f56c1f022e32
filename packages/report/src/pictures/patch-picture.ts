import { type LabelMap, type Volume, assertSameGrid } from '@tomokit/volume';
import { amber, blendPixel, createCanvas, white } from './canvas.js';
import { encodePng } from './png.js';

const panelPixels = 96;
const gapPixels = 4;
/** The axes across and down the axial, coronal and sagittal views. */
const planes = [
  [0, 1],
  [0, 2],
  [1, 2],
];

/** Returns a function from a panel's pixel to the maximum along the third axis there. */
function project({ data, size }: Volume | LabelMap, [across, down]: number[]) {
  const strides = [1, size[0], size[0] * size[1]];
  const indexAlong = (i: number, axis: number): number => Math.floor(i / strides[axis]) % size[axis];
  const maxima = new Float32Array(size[across] * size[down]);
  for (let i = 0; i < data.length; i++) {
    const at = indexAlong(i, across) + size[across] * indexAlong(i, down);
    maxima[at] = Math.max(maxima[at], data[i]);
  }
  const under = (pixel: number, axis: number): number =>
    size[axis] - 1 - Math.floor((pixel * size[axis]) / panelPixels);
  return (x: number, y: number): number =>
    Math.min(x, y) < 0 || Math.max(x, y) >= panelPixels
      ? 0
      : maxima[under(x, across) + size[across] * under(y, down)];
}

/** A small PNG of three MIPs of a cubic patch with values from 0 to 1, with its label outlined. */
export function renderPatchPicture(image: Volume, label: LabelMap): Uint8Array {
  assertSameGrid(image, label);
  const canvas = createCanvas(3 * panelPixels + 2 * gapPixels, panelPixels);
  planes.forEach((axes, n) => {
    const [valueAt, labelAt] = [project(image, axes), project(label, axes)];
    for (let y = 0; y < panelPixels; y++)
      for (let x = 0; x < panelPixels; x++) {
        const isInner = labelAt(x - 1, y) && labelAt(x + 1, y) && labelAt(x, y - 1) && labelAt(x, y + 1);
        const left = n * (panelPixels + gapPixels);
        if (labelAt(x, y) && !isInner) blendPixel(canvas, left + x, y, amber, 1);
        else blendPixel(canvas, left + x, y, white, Math.min(1, valueAt(x, y)));
      }
  });
  return encodePng(canvas);
}
