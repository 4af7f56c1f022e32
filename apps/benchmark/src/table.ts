import type { Outcome } from './race.js';

/** The outcomes as a Markdown table. */
export function formatOutcomes(outcomes: readonly Outcome[]): string {
  const [first] = outcomes;
  const runtimes = first.contenders.map(({ runtime }) => runtime);
  const header = ['Workload', ...runtimes, ...(first.ratio ? ['Speed-up (range)', 'Results differ by'] : [])];
  const rows = outcomes.map(({ title, contenders, ratio, disagreement }) => [
    title,
    ...contenders.map(
      ({ seconds, peakMiB }) => `${seconds.median.toPrecision(3)} s, ${Math.round(peakMiB)} MiB`,
    ),
    ...(ratio
      ? [
          `${ratio.median.toFixed(2)}× (${ratio.least.toFixed(2)}–${ratio.most.toFixed(2)})`,
          disagreement!.toExponential(0),
        ]
      : []),
  ]);
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
