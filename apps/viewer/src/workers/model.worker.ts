// Runs one model on one scan, and is then ended.
import '../no-eval.js';
import { type DetectResult, createDetector } from '@tomokit/aneurysm-detection';
import { type ActiveBackend, type BackendName, useBackend } from '@tomokit/backends';
import type { ModelFile } from '@tomokit/model-file';
import { predictionWork } from '@tomokit/models/work';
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

let [active, isAuto]: [ActiveBackend?, boolean?] = [];

/** Opening checks the model, after which `auto` can choose by it and the scan. */
async function open<Opened extends { dispose(): void }>(
  create: (model: ModelFile) => Opened,
  model: ModelFile,
  [scan]: Volume[],
): Promise<Opened> {
  const opened = create(model);
  if (!isAuto) return opened;
  active = await useBackend('auto', { work: await predictionWork(model, scan) });
  if (active.name === 'simd') return opened;
  opened.dispose();
  return create(model);
}

const api = {
  async start(backend: BackendName | 'auto'): Promise<void> {
    isAuto = backend === 'auto';
    active = await useBackend(backend === 'auto' ? 'simd' : backend);
  },

  backend: (): ActiveBackend => active!,

  async detect(scan: Volume[], model: ModelFile, report: OnProgress): Promise<DetectResult> {
    const detector = await open(createDetector, model, scan);
    const found = await detector.detect(scan, sparingly(report));
    return moved(found, found.probability, found.searched);
  },

  async segment(scan: Volume[], model: ModelFile, report: OnProgress): Promise<SegmentResult> {
    const segmenter = await open(createSegmenter, model, scan);
    const found = await segmenter.segment(scan, sparingly(report));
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
    const segmenter = await open((own) => createSegmenter(own, { methods: [nnunetMethod] }), model, scan);
    const found = await segmenter.segment(scan, sparingly(report));
    return moved(found, found.labels);
  },
};

export type ModelApi = typeof api;
expose(api);
