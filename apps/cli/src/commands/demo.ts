import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from '@commander-js/extra-typings';
import { TomokitError } from '@tomokit/volume';
import { startBackend } from '../backend.js';
import { assertAllDone, predictCohort } from '../cohort/predict.js';
import {
  type TaskName,
  backendOption,
  example,
  jsonOption,
  seedOption,
  taskNames,
  threadsOption,
} from '../options.js';
import { countOf, printNote, printResult } from '../output.js';
import { formatDuration, withProgress } from '../progress.js';
import { detectionPipeline } from './detect.js';
import { evaluate } from './evaluate.js';
import { type PhantomCohortOptions, writePhantoms } from './phantom.js';
import { segmentationPipeline } from './segment.js';
import { describeRun, trainRun } from '../cohort/train-run.js';

interface TaskPlan extends Pick<PhantomCohortOptions, 'phantom'> {
  readonly trainingCases: number;
  readonly testCases: number;
  /** Default: the preset's. */
  readonly steps?: number;
}

interface DemoOptions {
  readonly out: string;
  readonly seed: number;
  readonly json?: boolean;
}

const standardPlan: Record<TaskName, TaskPlan> = {
  aneurysm: { trainingCases: 12, testCases: 8 },
  organs: { trainingCases: 6, testCases: 2, steps: 400 },
};
const picturedCases = 2;
const noticeFile = 'SYNTHETIC.txt';
const notice =
  'All scans here are synthetic. The scores show that the software learns, and say nothing about real patients.';

/** The notice marks a folder as the demo's own, so that a second run may replace what the first wrote. */
async function claimFolder(out: string): Promise<void> {
  const { writeFileAtomically } = await import('@tomokit/volume-io/node');
  const taken = [...taskNames, 'report.html'].find((name) => existsSync(join(out, name)));
  if (taken && !existsSync(join(out, noticeFile))) {
    throw new TomokitError(
      'bad-argument',
      'the demo did not make this, and would overwrite it: choose another --out',
      { file: join(out, taken) },
    );
  }
  await writeFileAtomically(join(out, noticeFile), `${notice}\n`);
  const stale = taskNames.flatMap((task) => [join(task, 'run'), join(task, 'predictions')]);
  for (const path of [...stale, 'report.html']) await rm(join(out, path), { recursive: true, force: true });
}

async function demonstrate(task: TaskName, plan: TaskPlan, { out, seed }: DemoOptions) {
  const { writeManifest } = await import('@tomokit/datasets/node');
  const { readBytes } = await import('@tomokit/volume-io/node');
  const { trainingCases, testCases, steps, phantom } = plan;
  const at = (...parts: string[]) => join(out, task, ...parts);
  const [training, truth, pred] = [at('train.csv'), at('test.csv'), at('predictions')];

  printNote(`${task}: generating ${countOf(trainingCases + testCases, 'synthetic scan')}`);
  const { cases } = await withProgress(task, (progress) =>
    writePhantoms(task, { cases: trainingCases + testCases, out: at('scans'), seed, phantom, ...progress }),
  );
  const heldOut = cases.slice(trainingCases);
  await writeManifest(training, cases.slice(0, trainingCases));
  await writeManifest(truth, heldOut);

  printNote(`${task}: training the tiny preset on ${trainingCases} of them`);
  const run = await trainRun(task, training, { out: at('run'), preset: 'tiny', seed, steps });

  printNote(`${task}: predicting and scoring the other ${testCases}`);
  const pipeline = task === 'aneurysm' ? detectionPipeline() : segmentationPipeline({ seed });
  assertAllDone(await predictCohort<string>([truth], pipeline, { model: run.model, out: pred }));
  const { evaluation, summary, lines } = await evaluate(task, { truth, pred, out: at('scores') });

  const pictures = await Promise.all(
    heldOut
      .slice(0, picturedCases)
      .map(async ({ name }) => ({ caption: name, png: await readBytes(join(pred, name, 'overview.png')) })),
  );
  const intro = `${notice} ${describeRun(run)}. The scored scans were not trained on.`;
  return { task, summary, lines, section: { evaluation, intro, pictures } };
}

/** Both pipelines from generated scans to one report, on the active backend. */
export async function runDemo(options: DemoOptions, plan = standardPlan): Promise<void> {
  const { renderReport } = await import('@tomokit/report');
  const { writeFileAtomically } = await import('@tomokit/volume-io/node');
  const startMs = performance.now();
  await claimFolder(options.out);
  const parts = [];
  for (const task of taskNames) parts.push(await demonstrate(task, plan[task], options));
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
      `Done in ${formatDuration(performance.now() - startMs)}. Open ${pathToFileURL(report).href}`,
    ],
  );
}

export function demoCommand(): Command {
  return new Command('demo')
    .description('train, run and score both pipelines on synthetic scans, in a few minutes')
    .option('--out <folder>', 'where the scans, models and report.html go', 'tomokit-demo')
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
