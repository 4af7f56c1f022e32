import { colourOf } from '@tomokit/report/internal';
import type { VoxelArray } from '@tomokit/volume';
import type { Plane } from './plane.js';
import type { Boxes, Silhouette } from './silhouettes.js';
import type { Windowing } from './windows.js';

/** A slab's values, with the view's `across` axis fastest. */
export interface Picture {
  readonly columns: number;
  readonly rows: number;
  readonly values: VoxelArray;
  readonly labels?: readonly Silhouette[];
  readonly reference?: readonly Silhouette[];
}

export interface Region {
  readonly label: number;
  readonly area: Path2D;
  readonly outline: Path2D;
}

export const cssColour = (label: number): string => `rgb(${colourOf(label).join(' ')})`;

/** Far from the first organs' colours, and from any grey. */
export const referenceColour = '#ff5fd2';

export function greysOf({ columns, rows, values }: Picture, { level, width }: Windowing): OffscreenCanvas {
  const image = new ImageData(columns, rows);
  const { data } = image;
  const [low, gain] = [level - width / 2, 255 / width];
  for (let i = 0; i < values.length; i++) {
    data[4 * i] = data[4 * i + 1] = data[4 * i + 2] = (values[i] - low) * gain;
    data[4 * i + 3] = 255;
  }
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext('2d')!.putImageData(image, 0, 0);
  return canvas;
}

function pathOf(boxes: Boxes): Path2D {
  const path = new Path2D();
  for (let i = 0; i < boxes.length; i += 4) path.rect(boxes[i], boxes[i + 1], boxes[i + 2], boxes[i + 3]);
  return path;
}

export const regionsOf = (silhouettes: readonly Silhouette[] = []): Region[] =>
  silhouettes.map(({ label, area, outline }) => ({ label, area: pathOf(area), outline: pathOf(outline) }));

export function paint(
  canvas: HTMLCanvasElement,
  { transform }: Plane,
  greys: OffscreenCanvas,
  regions: readonly Region[],
  reference: readonly Region[],
): void {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext('2d')!;
  const toPane = new DOMMatrix([...transform]);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.save();
  context.transform(...transform);
  context.drawImage(greys, 0, 0);
  context.globalAlpha = 0.16;
  for (const { label, area } of regions) {
    context.fillStyle = cssColour(label);
    context.fill(area);
  }
  context.restore();
  // Stroked in the pane's pixels, so that a line is as thin at any zoom.
  context.lineWidth = 1.25;
  function stroke(outline: Path2D, colour: string): void {
    const path = new Path2D();
    path.addPath(outline, toPane);
    context.strokeStyle = colour;
    context.stroke(path);
  }
  for (const { outline } of reference) stroke(outline, referenceColour);
  for (const { label, outline } of regions) stroke(outline, cssColour(label));
}
