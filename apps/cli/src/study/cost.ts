import { readFileSync } from 'node:fs';
import type { InferenceCost } from '@tomokit/experiments';
import { allowableCodes } from '@tomokit/volume/internal';
import { startBackend } from '../backend.js';
import { runFiles } from '../cohort/run-folder.js';
import { readModel } from '../models.js';
import { countOf } from '../output.js';
import { runHere, whyUnfinished } from '../tasks/run.js';
import { type Arm, type Plan, casesNamed, tasksIn } from './plan.js';

export interface Cost extends InferenceCost {
  /** As in "simd, 2 threads". */
  readonly backend: string;
}

const taskOf = ({ variant }: Arm): string => `${variant.name}-cost`;

/** On Linux a child's `maxRSS` starts from its parent's. */
const peakBytes = (): number =>
  1024 *
  (process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1])
    : process.resourceUsage().maxRSS);

/** Segments the first test scan with a variant's first model. It is a task, so that the peak of memory is its own. */
export async function measureCost(plan: Plan, task: string): Promise<Cost> {
  const { countOrganParameters, createSegmenter } = await import('@tomokit/organ-segmentation');
  const { countMultiplyAdds } = await import('@tomokit/ops3d');
  const { readVolume } = await import('@tomokit/volume-io/node');
  const { name, threads } = await startBackend(plan.options);
  const [{ folder, fold }] = plan.arms.find((arm) => taskOf(arm) === task)!.runs;
  const model = await readModel(runFiles(folder).model);
  const scan = await readVolume(casesNamed(plan, fold.test)[0].image);
  const segmenter = createSegmenter(model);
  const startMs = performance.now();
  const multiplyAdds = await countMultiplyAdds(() =>
    segmenter.segment(scan, { allow: allowableCodes }),
  ).finally(() => segmenter.dispose());
  const seconds = (performance.now() - startMs) / 1000;
  return {
    parameters: countOrganParameters(model),
    multiplyAdds,
    seconds,
    peakBytes: peakBytes(),
    backend: `${name}, ${countOf(threads, 'thread')}`,
  };
}

/** Each variant's cost, by its name. They are measured one at a time and together, so that they can be compared. */
export async function measureCosts(
  { options }: Plan,
  arms: readonly Arm[],
  words: readonly string[],
  failures: Map<string, string>,
): Promise<Map<string, Cost>> {
  const { readTaskRecord } = await import('@tomokit/experiments/node/internal');
  const folder = tasksIn(options.out);
  const tasks = new Map(arms.map((arm) => [arm.variant.name, taskOf(arm)]));
  await runHere({ words, folder }, [...tasks.values()], {});
  const costs = new Map<string, Cost>();
  for (const [name, task] of tasks) {
    const { result, error } = await readTaskRecord<Cost>(folder, task);
    if (result) costs.set(name, result);
    else failures.set(task, whyUnfinished(folder, task, error));
  }
  return costs;
}
