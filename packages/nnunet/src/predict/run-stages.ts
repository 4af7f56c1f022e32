import { planTiles } from '@tomokit/patch-sampler';
import type { MemoryOptions } from '@tomokit/training/internal';
import { type TaskOptions, TomokitError, type Volume, reportProgress, voxelCount } from '@tomokit/volume';
import { type NnunetModel, describeStage } from '../model.js';
import type { Stage } from '../settings.js';
import { openEnsemble, windowOf } from './ensemble.js';
import { type Labelled, keysOf, labelStage } from './label-stage.js';
import type { Loader } from './loader.js';
import { checkMemory } from './memory.js';
import { preprocess } from './preprocess.js';
import { type View, networkVoxels, viewOf } from './view.js';

export interface Run extends TaskOptions, MemoryOptions {
  readonly model: NnunetModel;
  readonly loader: Loader;
  readonly tileStep: number;
  /** The probabilities that are wanted, as `keysOf` numbers them. */
  readonly wanted: readonly number[];
  /** The memory that the caller holds, or will need for its results. */
  readonly heldBytes: number;
  /** What the progress is called. */
  readonly title: string;
}

export interface StagesResult extends Labelled {
  readonly tiles: number;
}

/** Plans every stage, so that the work is known before it starts. Stages that see a scan alike share one view of it. */
function planStages(channels: readonly Volume[], stages: readonly Stage[], run: Run) {
  const views = new Map<string, View>();
  const works = stages.map((stage, index) => {
    const key = `${stage.axes} ${stage.transpose.join()}`;
    const view = views.get(key) ?? viewOf(channels, stage);
    views.set(key, view);
    const { size } = networkVoxels(view, stage);
    if (voxelCount({ size }) > 2 ** 30) {
      const message = `at the model's spacing the scan has ${size.join('×')} voxels, and the limit is 2³⁰: check that its spacing is in mm`;
      throw new TomokitError('too-large', message);
    }
    const description = describeStage(run.model, stage);
    const window = windowOf(description, stage, run.tileStep);
    const isRefined = stages[index + 1]?.previousLabels > 0;
    const wanted = isRefined ? [] : run.wanted.filter((key) => keysOf(stage).includes(key));
    return { stage, view, description, size, window, wanted, tiles: planTiles(size, window) };
  });
  checkMemory(works, { ...run, holdsFolds: run.loader.holdsFolds });
  return works;
}

/** Runs stages in turn. A cascade's stage replaces earlier labels; a TotalSegmentator part adds to them. */
export async function runStages(
  channels: readonly Volume[],
  stages: readonly Stage[],
  run: Run,
  earlier?: Labelled['labels'],
): Promise<StagesResult> {
  const { signal, onProgress } = run;
  const works = planStages(channels, stages, run);
  const passes = works.map(
    ({ stage, tiles }) => tiles.length * stage.folds.length * 2 ** stage.mirrorAxes.length,
  );
  const progress = { stage: run.title, done: 0, total: passes.reduce((sum, count) => sum + count) };
  const onPass = (tiles: number) => reportProgress(run, { ...progress, done: (progress.done += tiles) });
  let labels = earlier;
  const probabilities: Labelled['probabilities'] = new Map();
  for (const { stage, view, window, wanted } of works) {
    const previous = stage.previousLabels > 0 ? labels : undefined;
    // Load the weights first, so that garbage collection during preprocessing frees the arrays that were
    // read.
    const ensemble = await openEnsemble(stage, run.loader, onPass);
    const input = await preprocess(view, stage, previous, {
      signal,
      onProgress: labels ? undefined : onProgress,
    });
    await onPass(0);
    const found = await labelStage(input, {
      ...{ view, stage, wanted, window: { ...window, signal } },
      ...ensemble,
    });
    const own = view.leave(found.labels);
    if (labels && !previous) for (let i = 0; i < own.data.length; i++) own.data[i] ||= labels.data[i];
    labels = own;
    for (const [label, probability] of found.probabilities) probabilities.set(label, view.leave(probability));
  }
  return { labels: labels!, probabilities, tiles: works.reduce((sum, { tiles }) => sum + tiles.length, 0) };
}
