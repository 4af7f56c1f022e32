import type { Outcome } from '../measure.js';
import { formatRatio } from './table.js';
import { hardestRival } from './verdict.js';

const [left, plotWidth, top, rowHeight] = [170, 440, 44, 20];
const ticks = [0.25, 0.5, 1, 2, 4, 8, 16, 32];
const colours = { met: '#0072b2', missed: '#d55e00' };

const escape = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A logarithmic scale, which stops at the outer ticks. */
function xOf(ratio: number): number {
  const share = Math.log(ratio / ticks[0]) / Math.log(ticks.at(-1)! / ticks[0]);
  return Math.round(left + plotWidth * Math.min(Math.max(share, 0), 1));
}

const text = (x: number, y: number, anchor: string, words: string) =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${escape(words)}</text>`;
const rule = (x: number, y1: number, y2: number, colour: string) =>
  `<path d="M${x} ${y1}V${y2}" stroke="${colour}"/>`;

/** A bar for each workload that has to be faster than a rival, as SVG. */
export function drawChart(outcomes: readonly Outcome[]): string {
  const bars = outcomes.flatMap((outcome) => {
    const rival = hardestRival(outcome);
    return rival && rival.target! >= 1 && !outcome.caveat ? [{ workload: outcome.name, ...rival }] : [];
  });
  const [width, height] = [left + plotWidth + 330, top + rowHeight * bars.length + 8];
  const rows = bars.flatMap(({ workload, name, ratio: { median }, target = 1, extrapolated }, i) => {
    const y = top + rowHeight * i;
    const [from, to] = [xOf(1), xOf(median)].sort((a, b) => a - b);
    const verdict = median >= target ? 'met' : 'missed';
    const notes = [name, extrapolated && 'extrapolated', verdict === 'missed' && verdict].filter(Boolean);
    return [
      text(left - 8, y + 14, 'end', workload),
      `<rect x="${from}" y="${y + 4}" width="${to - from}" height="12" fill="${colours[verdict]}"/>`,
      rule(xOf(target), y + 1, y + 19, 'black'),
      text(left + plotWidth + 8, y + 14, 'start', `${formatRatio(median)}× ${notes.join(', ')}`),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    text(left, 16, 'start', "The rival's time over tomokit's. A black mark is the target."),
    ...ticks.flatMap((tick) => [
      text(xOf(tick), top - 6, 'middle', `${tick}×`),
      rule(xOf(tick), top, height, '#ddd'),
    ]),
    ...rows,
    '</svg>\n',
  ].join('\n');
}
