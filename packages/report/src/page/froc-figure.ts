import type { AneurysmEvaluation } from '@tomokit/experiments';
import { type Markup, markup } from './markup.js';

const [width, height] = [520, 340];
const plot = { left: 56, right: width - 16, top: 14, bottom: height - 48 };
const ticks = [0, 1, 2, 3, 4, 5];

/** The least of 1, 2 or 5 times a power of ten that five steps reach `largest` with. */
function tickStep(largest: number): number {
  const power = 10 ** Math.floor(Math.log10(largest / 5));
  return power * ([1, 2, 5].find((factor) => 5 * factor * power >= largest) ?? 10);
}

/** Pooled sensitivity against false positives per case, as the steps that it really takes. */
export function frocFigure({ froc }: AneurysmEvaluation): Markup {
  const last = froc.at(-1) ?? { falsePositivesPerCase: 0, pooledSensitivity: 0 };
  const step = tickStep(Math.max(1, last.falsePositivesPerCase));
  const x = (rate: number): string => (plot.left + ((plot.right - plot.left) * rate) / (5 * step)).toFixed(1);
  const y = (share: number): string => (plot.bottom - (plot.bottom - plot.top) * share).toFixed(1);
  // Steps too small to see round to the same text, so a long curve stays a short path.
  const steps = new Set(
    froc.map((point) => `H${x(point.falsePositivesPerCase)}V${y(point.pooledSensitivity)}`),
  );
  const grid = ticks.map(
    (tick) => markup`
<path d="M${x(tick * step)} ${plot.top}V${plot.bottom}M${plot.left} ${y(tick / 5)}H${plot.right}" stroke="#888" opacity="0.3"/>
<text x="${x(tick * step)}" y="${plot.bottom + 18}">${Number((tick * step).toPrecision(3))}</text>
<text x="${plot.left - 8}" y="${y(tick / 5)}" dy="4" text-anchor="end">${(tick / 5).toFixed(1)}</text>`,
  );
  return markup`<svg viewBox="0 0 ${width} ${height}" width="${width}" role="img" font-size="13" fill="currentColor" text-anchor="middle">
<title>FROC curve</title>${grid}
<text x="${x(2.5 * step)}" y="${height - 8}">False positives per case</text>
<text transform="translate(14 ${y(0.5)}) rotate(-90)">Pooled sensitivity</text>
<path class="curve" d="M${x(0)} ${y(0)}${[...steps]}" fill="none" stroke="#1683c7" stroke-width="2.5"/>
<circle cx="${x(last.falsePositivesPerCase)}" cy="${y(last.pooledSensitivity)}" r="4.5" fill="#1683c7"/>
</svg>`;
}
