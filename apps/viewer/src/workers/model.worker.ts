// Runs one model on one scan, and is then ended.
import '../no-eval.js';
import { type DetectResult, createDetector } from '@tomokit/aneurysm-detection';
import { type ActiveBackend, type BackendName, useBackend } from '@tomokit/backends';
import type { ModelFile } from '@tomokit/model-file';
import { type NnunetChoices, configureNnunet, findModels, nnunetMethod } from '@tomokit/nnunet';
import { type SegmentResult, createSegmenter } from '@tomokit/organ-segmentation';
import type { Progress, TaskOptions, Volume } from '@tomokit/volume';
import { expose } from 'comlink';
import { moved } from './threads.js';

type OnProgress = (progress: Progress) => void;

/** Each report repaints the page, on the cores that the model needs. */
const reportEveryMs = 400;

function sparingly(report: OnProgress): TaskOptions {
  let last = { stage: '', atMs: 0 };
  return {
    onProgress(progress) {
      if (progress.stage === last.stage && performance.now() - last.atMs < reportEveryMs) return;
      last = { stage: progress.stage, atMs: performance.now() };
      report(progress);
    },
  };
}

const api = {
  start: (backend: BackendName | 'auto'): Promise<ActiveBackend> => useBackend(backend),

  async detect(scan: Volume[], model: ModelFile, report: OnProgress): Promise<DetectResult> {
    const found = await createDetector(model).detect(scan, sparingly(report));
    return moved(found, found.probability, found.searched);
  },

  async segment(scan: Volume[], model: ModelFile, report: OnProgress): Promise<SegmentResult> {
    const found = await createSegmenter(model).segment(scan, sparingly(report));
    return moved(found, found.labels);
  },

  /** With `source`, the model is the one of that name among its files. */
  async segmentWithNnunet(
    scan: Volume[],
    given: ModelFile,
    report: OnProgress,
    choices: NnunetChoices,
    source?: { name: string; files: File[] },
  ): Promise<SegmentResult> {
    const own = source && (await findModels(source.files)).find(({ name }) => name === source.name);
    const model = configureNnunet((await own?.open()) ?? given, choices);
    const found = await createSegmenter(model, { methods: [nnunetMethod] }).segment(scan, sparingly(report));
    return moved(found, found.labels);
  },
};

export type ModelApi = typeof api;
expose(api);
