export type Colour = readonly [red: number, green: number, blue: number];

export const amber: Colour = [255, 176, 0];
export const white: Colour = [255, 255, 255];
export type Pixel = readonly [x: number, y: number];

/** RGB bytes, from the top left. It starts black. */
export interface Canvas {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8ClampedArray;
}

export function createCanvas(width: number, height: number): Canvas {
  return { width, height, data: new Uint8ClampedArray(3 * width * height) };
}

export function blendPixel(
  { width, height, data }: Canvas,
  x: number,
  y: number,
  colour: Colour,
  opacity: number,
): void {
  if (x < 0 || y < 0 || x >= width || y >= height) return;
  for (let k = 0, i = 3 * (y * width + x); k < 3; k++, i++) data[i] += (colour[k] - data[i]) * opacity;
}

const strokeWidth = 1.6;

/** Draws an anti-aliased curve within the box from `a` to `b`, given each pixel's distance to it. */
function stroke(
  canvas: Canvas,
  a: Pixel,
  b: Pixel,
  colour: Colour,
  distanceTo: (x: number, y: number) => number,
): void {
  const [left, top] = [0, 1].map((i) => Math.max(0, Math.floor(Math.min(a[i], b[i]) - strokeWidth)));
  const right = Math.min(canvas.width, Math.max(a[0], b[0]) + strokeWidth);
  const bottom = Math.min(canvas.height, Math.max(a[1], b[1]) + strokeWidth);
  for (let y = top; y <= bottom; y++)
    for (let x = left; x <= right; x++) {
      const cover = (strokeWidth + 1) / 2 - distanceTo(x, y);
      if (cover > 0) blendPixel(canvas, x, y, colour, Math.min(1, cover));
    }
}

export function drawLine(canvas: Canvas, from: Pixel, to: Pixel, colour: Colour): void {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  stroke(canvas, from, to, colour, (x, y) => {
    const along = ((x - from[0]) * dx + (y - from[1]) * dy) / (dx * dx + dy * dy || 1);
    const nearest = Math.min(1, Math.max(0, along));
    return Math.hypot(x - from[0] - nearest * dx, y - from[1] - nearest * dy);
  });
}

export function drawCircle(canvas: Canvas, [cx, cy]: Pixel, radius: number, colour: Colour): void {
  stroke(canvas, [cx - radius, cy - radius], [cx + radius, cy + radius], colour, (x, y) =>
    Math.abs(Math.hypot(x - cx, y - cy) - radius),
  );
}
