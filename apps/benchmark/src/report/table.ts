import type { Outcome } from '../measure.js';
import type { Timing } from '../race.js';
import { formatGoals } from './verdict.js';

const digits = (value: number) => String(Number(value.toPrecision(3)));
const memoryOf = ({ peakMiB }: Timing) => (peakMiB > 0 ? `${Math.round(peakMiB)} MiB` : '');

function timeOf(timing?: Timing): string {
  if (!timing) return '';
  const { median } = timing.seconds;
  const time = median < 1 ? `${digits(1000 * median)} ms` : `${digits(median)} s`;
  return [time + (timing.extrapolated ? ' (extrapolated)' : ''), memoryOf(timing)].filter(Boolean).join(', ');
}

/** Rounded down, so that a narrow miss does not read as the target. */
export function formatRatio(ratio: number): string {
  return ratio >= 100 ? String(Math.floor(ratio)) : (Math.floor(100 * ratio) / 100).toFixed(2);
}

function ratioOf({ ratio: { median, least, most } }: Timing): string {
  return `${formatRatio(median)}× (${least === most ? 'one run' : `${formatRatio(least)}–${formatRatio(most)}`})`;
}

export function markdown(header: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const line = (cells: string[]) => `| ${header.map((_, i) => cells[i] ?? '').join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

const distinct = (texts: (string | undefined)[]) => [...new Set(texts.filter(Boolean))];

function timesTable(outcomes: readonly Outcome[]): string {
  const nodes = (['ours', 'otherNode'] as const).filter((key) => outcomes.some((outcome) => outcome[key]));
  const heading = (key: (typeof nodes)[number]) =>
    `tomokit, ${distinct(outcomes.map((outcome) => outcome[key]?.version)).join(' or ')}`;
  const rows = outcomes.flatMap((outcome) => {
    if (outcome.failure) return [[outcome.title, `**failed**: ${outcome.failure}`]];
    const start = [outcome.title, ...nodes.map((key) => timeOf(outcome[key]))];
    if (outcome.rivals.length === 0) return [[...start, '', '', '', formatGoals(outcome)]];
    return outcome.rivals.map((rival, i) => [
      ...start.map((cell) => (i === 0 ? cell : '')),
      rival.name,
      timeOf(rival),
      ratioOf(rival),
      formatGoals(outcome, rival),
      rival.disagreement === 0 ? '0' : (rival.disagreement?.toExponential(0) ?? 'not compared'),
    ]);
  });
  return markdown(
    [
      'Workload',
      ...nodes.map(heading),
      'Against',
      'Its time',
      'Ratio (range)',
      'Target',
      'Results differ by',
    ],
    rows,
  );
}

function costsTable(outcomes: readonly Outcome[]): string {
  return markdown(
    ['Model', 'Parameters', 'Multiply-adds', 'Peak memory'],
    outcomes.map(({ title, cost, ours }) => [
      title,
      cost!.parameters.toLocaleString('en'),
      `${digits(cost!.multiplyAdds / 1e9)} G`,
      memoryOf(ours!),
    ]),
  );
}

function drawnSummary(outcomes: readonly Outcome[]): string {
  const ratios = outcomes
    .filter(({ name }) => name.startsWith('conv-drawn'))
    .flatMap(({ rivals }) => rivals.map(({ ratio }) => ratio.median));
  if (ratios.length === 0) return '';
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  return `The ${ratios.length} drawn convolutions: geometric mean ${formatRatio(mean)}×, least ${formatRatio(Math.min(...ratios))}×.`;
}

/** The outcomes as Markdown. */
export function formatOutcomes(outcomes: readonly Outcome[]): string {
  const versions = distinct(outcomes.flatMap(({ rivals }) => rivals.map(({ version }) => version)));
  const peers = distinct(versions.flatMap((list) => list!.split(', '))).filter((v) => !v!.startsWith('Node'));
  return [
    ...distinct(outcomes.map(({ conditions }) => `${conditions}.`)),
    peers.length > 0 && `Peers: ${peers.join(', ')}.`,
    timesTable(outcomes.filter(({ cost }) => !cost)),
    drawnSummary(outcomes),
    costsTable(outcomes.filter(({ cost }) => cost)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** One line, for while the rest is running. */
export function formatProgress(outcome: Outcome): string {
  const rivals = outcome.rivals.map(
    (rival) => `${rival.name} ${ratioOf(rival)} ${formatGoals(outcome, rival)}`,
  );
  return `${outcome.name}: ${outcome.failure ?? [timeOf(outcome.ours), ...rivals].join(' | ')}`;
}
