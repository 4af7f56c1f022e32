import { type Canvas, type Colour, blendPixel, createCanvas, white } from './canvas.js';
import { colourOf } from './segmentation-overview.js';
import { encodePng } from './png.js';
import { type View, views } from './views.js';

/** A point cloud and its labelled query points, as x, y, z triples along the RAS axes, round the origin. */
export interface LabelledPoints {
  readonly positions: Float32Array;
  readonly queries: Float32Array;
  /** The label of each query point. */
  readonly labels: ArrayLike<number>;
}

const panelPixels = 168;
const pitch = panelPixels + 4;
const background: Colour = [70, 70, 70];

function plot(
  canvas: Canvas,
  row: number,
  reach: number,
  point: Float32Array,
  colour: Colour,
  opacity: number,
): void {
  const pixel = (axis: View['across']) =>
    Math.min(panelPixels - 1, Math.floor((panelPixels * (1 - point[axis] / reach)) / 2));
  views.forEach(({ across, down }, column) =>
    blendPixel(canvas, column * pitch + pixel(across), row * pitch + pixel(down), colour, opacity),
  );
}

/** A PNG of three projections: above, of the contour points; below, of the queries in their labels' colours. */
export function renderPointsPicture({ positions, queries, labels }: LabelledPoints): Uint8Array {
  const canvas = createCanvas(2 * pitch + panelPixels, pitch + panelPixels);
  const farthest = (values: Float32Array) =>
    values.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-6);
  const reach = Math.max(farthest(positions), farthest(queries));
  // Fainter in a denser cloud, which would otherwise be solid white.
  const opacity = Math.min(1, (0.7 * panelPixels ** 2) / positions.length);
  for (let i = 0; i < positions.length; i += 3)
    plot(canvas, 0, reach, positions.subarray(i, i + 3), white, opacity);
  for (const isOrgan of [false, true])
    for (let n = 0; n < labels.length; n++) {
      if (labels[n] > 0 !== isOrgan) continue;
      plot(
        canvas,
        1,
        reach,
        queries.subarray(3 * n, 3 * n + 3),
        isOrgan ? colourOf(labels[n]) : background,
        1,
      );
    }
  return encodePng(canvas);
}
