import { type Markup, markup } from '../page/markup.js';

/** An SVG figure, which is shown in a page and also saved as a file. */
export interface Figure {
  readonly name: string;
  readonly title: string;
  readonly note: string;
  readonly width: number;
  readonly height: number;
  readonly drawing: Markup;
}

export interface Axis {
  readonly title: string;
  /** The values at the left and the right, or at the bottom and the top. */
  readonly ends: readonly [number, number];
  readonly ticks: readonly { readonly at: number; readonly label: string }[];
  /** Its ticks name rows or columns, and the grid runs between them. */
  readonly isCategorical?: boolean;
  /** Applied to values before they are placed. */
  readonly warp?: Scale;
}

export type Scale = (value: number) => number;

interface PlotOptions extends Pick<Figure, 'name' | 'title' | 'note'> {
  readonly x: Axis;
  readonly y: Axis;
  /** The size of the area within the axes, in pixels. */
  readonly size?: readonly [width: number, height: number];
  /** Shown above the axes. */
  readonly heading?: string;
  /** The name of each series. A single series gets no legend, unless `keys` is given. */
  readonly legend?: readonly string[];
  readonly keys?: 'lines';
}

/** Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes and dashes differ too, for grey print. */
const colours = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000'];
const dashes = ['none', '7 3', '2 2', '9 3 2 3', '13 3', '4 2'];
const shapes = [
  'm-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0z',
  'm-3-3h6v6h-6z',
  'm0-4.2l4 7h-8z',
  'm0-4.2l4.2 4.2l-4.2 4.2l-4.2-4.2z',
  'm0 4.2l4-7h-8z',
];
/** A generous mean width in pixels, since no font is at hand to measure text with. */
const letterWidth = 6.6;
const mostLetters = 48;

export const colourOf = (series: number): string => colours[series % colours.length];

/** The rounding keeps paths short. */
export const rounded = (pixel: number): number => Math.round(10 * pixel) / 10;

export function curve(path: string, series: number): Markup {
  return markup`<path class="curve" d="${path}" fill="none" stroke="${colourOf(series)}" stroke-width="1.8" stroke-linejoin="round" stroke-dasharray="${dashes[series % dashes.length]}"/>\n`;
}

export function rule(path: string, colour = '#000000', dash = 'none'): Markup {
  return markup`<path d="${path}" fill="none" stroke="${colour}" stroke-dasharray="${dash}"/>\n`;
}

export function markers(points: readonly (readonly number[])[], series: number, opacity = 1): Markup {
  const paths = points.map(
    ([x, y]) => markup`<path d="M${rounded(x)} ${rounded(y)}${shapes[series % shapes.length]}"/>`,
  );
  return markup`<g fill="${colourOf(series)}" fill-opacity="${opacity}">${paths}</g>\n`;
}

export function label(text: string, x: number, y: number, anchor = 'middle'): Markup {
  return markup`<text x="${rounded(x)}" y="${rounded(y + 4)}" text-anchor="${anchor}">${text}</text>\n`;
}

export const shortened = (text: string, most = mostLetters): string =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join('')}…` : text;

/** An axis in steps of 1, 2 or 5 times a power of ten, which holds every finite one of `values`. */
export function numberAxis(title: string, values: readonly number[]): Axis {
  const finite = values.filter(Number.isFinite);
  const least = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0);
  const most = finite.reduce((a, b) => Math.max(a, b), least);
  const margin = most - least > 1e-6 ? 0 : Math.max(1, Math.abs(most) / 10);
  const [low, high] = [least === 0 ? 0 : least - margin, most + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * ([1, 2, 5].find((factor) => 5.001 * factor * power >= high - low) ?? 10);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step).map((at) => ({
    at,
    label: at.toFixed(digits).replace('-', '−'),
  }));
  return { title, ends: [first * step, last * step], ticks };
}

/** Logarithmic in 1 + the value, so that 0 has a place and one huge distance does not flatten the rest. */
export function distanceAxis(title: string, values: readonly number[]): Axis {
  const most = values.reduce((a, b) => Math.max(a, b), 3);
  const marks = [0, 1];
  while (marks.at(-1)! < most)
    marks.push(10 ** Math.floor((marks.length - 1) / 2) * (marks.length % 2 ? 1 : 3));
  const ticks = marks.map((at) => ({ at, label: `${at}` }));
  return { title: `${title} (log scale)`, ends: [0, marks.at(-1)!], ticks, warp: Math.log1p };
}

/** A categorical axis with name i at position i. With `falls`, the first name is at the top. */
export function nameAxis(title: string, names: readonly string[], falls = false): Axis {
  const ticks = names.map((name, at) => ({ at, label: shortened(name, 32) }));
  const last = names.length - 0.5;
  return { title, ends: falls ? [last, -0.5] : [-0.5, last], ticks, isCategorical: true };
}

/** A series' offset from its category's position, so that `count` series stand side by side. */
export const dodge = (series: number, count: number): number => (0.8 * (series + 0.5)) / count - 0.4;

function drawLegend({ legend = [], keys }: PlotOptions, left: number, top: number, right: number) {
  let [x, y] = [left, top];
  const entries = (legend.length > 1 || keys ? legend : []).map((name, series) => {
    const width = 44 + letterWidth * name.length;
    if (x > left && x + width > right) [x, y] = [left, y + 18];
    const key = [keys && curve(`M${x} ${y}h26`, series), markers([[x + 13, y]], series)];
    const entry = markup`${key}${label(name, x + 32, y, 'start')}`;
    x += width;
    return entry;
  });
  return { entries, bottom: entries.length > 0 ? y + 12 : top - 10 };
}

/** Axes, a grid and a legend round what `draw` gives. It uses plain attributes, which every SVG editor reads. */
export function plot(options: PlotOptions, draw: (x: Scale, y: Scale) => Markup): Figure {
  const { name, title, note, x: across, y: up, size: [wide, high] = [380, 250], heading } = options;
  const left = Math.round(
    (up.title ? 34 : 14) + letterWidth * Math.max(3, ...up.ticks.map((tick) => tick.label.length)),
  );
  const top = heading ? 30 : 12;
  const [right, bottom] = [left + wide, top + high];
  // The inset keeps marks at either end clear of the axes.
  const scale = ({ ends, warp = Number }: Axis, start: number, end: number): Scale => {
    const [from, to] = ends.map((value) => warp(value));
    const inset = 6 * Math.sign(end - start);
    return (value) =>
      rounded(start + inset + ((end - start - 2 * inset) * (warp(value) - from)) / (to - from));
  };
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  const linesOf = ({ ticks, isCategorical }: Axis): number[] =>
    isCategorical ? ticks.slice(1).map(({ at }) => at - 0.5) : ticks.map(({ at }) => at);
  const grid = [
    ...linesOf(across).map((at) => `M${x(at)} ${top}V${bottom}`),
    ...linesOf(up).map((at) => `M${left} ${y(at)}H${right}`),
  ];
  const ticks = [
    ...across.ticks.map(({ at }) => `M${x(at)} ${bottom}v4`),
    ...up.ticks.map(({ at }) => `M${left} ${y(at)}h-4`),
  ];
  const longest = Math.max(0, ...(options.legend ?? []).map((text) => text.length));
  const width = Math.ceil(Math.max(right + 18, left + 40 + letterWidth * longest));
  const legend = drawLegend(options, left, bottom + 56, width);
  const drawing = markup`<rect width="${width}" height="${legend.bottom}" fill="#ffffff"/>
${rule(grid.join(''), '#e6e6e6')}${draw(x, y)}${rule(`M${left} ${top}V${bottom}H${right}${ticks.join('')}`)}
${across.ticks.map((tick) => label(tick.label, x(tick.at), bottom + 14))}
${up.ticks.map((tick) => label(tick.label, left - 7, y(tick.at), 'end'))}
${label(across.title, left + wide / 2, bottom + 33)}
<g transform="translate(12 ${top + high / 2}) rotate(-90)">${label(up.title, 0, 0)}</g>
<g font-weight="bold">${heading && label(shortened(heading, 36), left + wide / 2, 13)}</g>${legend.entries}`;
  return { name, title, note, width, height: legend.bottom, drawing };
}

/** The figure as an element of a page, or with `namespace` as the root of a file. */
export function svgOf({ title, width, height, drawing }: Figure, namespace?: Markup): Markup {
  return markup`<svg${namespace} width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Arial, Helvetica, sans-serif" font-size="12" fill="#000000">
<title>${title}</title>
${drawing}</svg>`;
}

export function formatSvg(figure: Figure): string {
  const root = svgOf(figure, markup` xmlns="http://www.w3.org/2000/svg" version="1.1"`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.text}\n`;
}

/** A named evaluation: one of the methods or groups that a figure compares. */
export interface Series<Kind> {
  readonly name: string;
  readonly evaluation: Kind;
}
