import { basename } from 'node:path';
import { aboutFile } from '@tomokit/volume/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import type { Outcome } from '../measure.js';
import { drawChart } from './chart.js';
import { formatOutcomes } from './table.js';

const format = 1;
const [start, end] = ['<!-- benchmark:start -->', '<!-- benchmark:end -->'];

export function writeOutcomes(path: string, outcomes: readonly Outcome[]): Promise<void> {
  return writeFileAtomically(path, `${JSON.stringify({ format, outcomes }, null, 2)}\n`);
}

/** Where several files have a workload, the last one's outcome takes the first one's place. */
export async function readOutcomes(paths: readonly string[]): Promise<Outcome[]> {
  const byName = new Map<string, Outcome>();
  for (const path of paths) {
    const text = await readText(path);
    const file = await aboutFile(path, () => JSON.parse(text) as { format?: number; outcomes: Outcome[] });
    if (file.format !== format) throw new Error(`${path} was not written by this benchmark's --json`);
    for (const outcome of file.outcomes) byName.set(outcome.name, outcome);
  }
  return [...byName.values()];
}

/** Replaces what lies between the page's markers, and writes the chart beside it. */
export async function writePage(path: string, outcomes: readonly Outcome[]): Promise<void> {
  const page = await readText(path);
  const [from, to] = [page.indexOf(start), page.indexOf(end)];
  if (from < 0 || to < from) throw new Error(`${path} needs the lines ${start} and ${end}`);
  const chart = path.replace(/\.md$/, '.svg');
  const blocks = [
    page.slice(0, from) + start,
    `![Each workload's ratio beside its target](${basename(chart)})`,
    '<!-- prettier-ignore-start -->',
    formatOutcomes(outcomes),
    '<!-- prettier-ignore-end -->',
    page.slice(to),
  ];
  await writeFileAtomically(chart, drawChart(outcomes));
  await writeFileAtomically(path, blocks.join('\n\n'));
}
