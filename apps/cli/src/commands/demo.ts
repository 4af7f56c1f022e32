import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from '@commander-js/extra-typings';
import { assertAllDone, countOf, formatDuration } from '@tomokit/runs/node/internal';
import { TomokitError } from '@tomokit/volume';
import { startBackend } from '../backend.js';
import { predictHere } from '../cohort.js';
import {
  type PaperTask,
  backendOption,
  example,
  jsonOption,
  paperTasks,
  seedOption,
  threadsOption,
} from '../options.js';
import { printNote, printResult } from '../output.js';
import { withListeners, withProgress } from '../progress.js';
import { describeEvaluation } from './evaluate.js';
import { type PhantomCohortOptions, writePhantoms } from './phantom.js';

type TaskPlan = Pick<PhantomCohortOptions, 'cases' | 'phantom'>;

interface DemoOptions {
  readonly out: string;
  readonly seed: number;
  readonly json?: boolean;
}

const standardPlan: Record<PaperTask, TaskPlan> = { aneurysm: { cases: 4 }, organs: { cases: 2 } };
const noticeFile = 'SYNTHETIC.txt';
const notice =
  'All scans here are synthetic. The scores show that the software runs, and say nothing about real patients.';

/** The notice marks a folder as the demo's own, so that a second run may replace what the first wrote. */
async function claimFolder(out: string): Promise<void> {
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const taken = [...paperTasks, 'report.html'].find((name) => existsSync(join(out, name)));
  if (taken && !existsSync(join(out, noticeFile))) {
    throw new TomokitError(
      'bad-argument',
      'the demo did not make this, and would overwrite it: choose another --out',
      { file: join(out, taken) },
    );
  }
  await writeFileAtomically(join(out, noticeFile), `${notice}\n`);
  await rm(join(out, 'report.html'), { force: true });
}

async function demonstrate(task: PaperTask, plan: TaskPlan, { out, seed }: DemoOptions) {
  const { readBytes } = await import('@tomokit/volume-io/node/internal');
  const at = (name: string) => join(out, task, name);
  const [model, pred] = [`${task}-starter`, at('predictions')];

  printNote(`${task}: running ${model} on ${countOf(plan.cases, 'synthetic scan')}`);
  const { manifest: truth, cases } = await withProgress(task, (progress) =>
    writePhantoms(task, { ...plan, out: at('scans'), seed, ...progress }),
  );
  assertAllDone((await predictHere(task, [truth], { model, out: pred, seed })).cases);
  const scoring = { truth, pred, out: at('scores'), notes: [notice] };
  const { evaluate } = await import('@tomokit/runs/node');
  const { evaluation, summary } = await withListeners(task, (listeners) =>
    evaluate(task, { ...scoring, ...listeners }),
  );
  const lines = await describeEvaluation(evaluation);

  const pictures = await Promise.all(
    cases.map(async ({ name }) => ({
      caption: name,
      png: await readBytes(join(pred, name, 'overview.png')),
    })),
  );
  return { task, summary, lines, section: { evaluation, intro: notice, pictures } };
}

/** Runs both pipelines on synthetic scans, on the active backend, and writes one report. */
export async function runDemo(options: DemoOptions, plan = standardPlan): Promise<void> {
  const { renderReport } = await import('@tomokit/report');
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const startMs = performance.now();
  await claimFolder(options.out);
  const parts = [];
  for (const task of paperTasks) parts.push(await demonstrate(task, plan[task], options));
  const report = resolve(options.out, 'report.html');
  const sections = parts.map(({ section }) => section);
  await writeFileAtomically(report, renderReport(sections, { title: 'tomokit demo, on synthetic scans' }));
  printResult(
    options,
    { report, synthetic: true, ...Object.fromEntries(parts.map(({ task, summary }) => [task, summary])) },
    [
      ...parts.flatMap(({ task, lines }) => ['', `${task}:`, ...lines]),
      '',
      notice,
      'On your own scans: tomokit detect SCAN --model aneurysm-starter --out results, or segment with organs-starter.',
      `Done in ${formatDuration(performance.now() - startMs)}. Open ${pathToFileURL(report).href}`,
    ],
  );
}

export function demoCommand(): Command {
  return new Command('demo')
    .description('run and score both starter models on synthetic scans')
    .option('--out <folder>', 'where the scans, results and report.html go', 'tomokit-demo')
    .addOption(backendOption)
    .addOption(threadsOption)
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit demo --out demo'))
    .action(async (options) => {
      await startBackend(options);
      await runDemo(options);
    });
}
