// Runs one model on one scan, and is then ended.
import '../no-eval.js';
import { type DetectResult, createDetector, findDetections } from '@tomokit/aneurysm-detection';
import { type ActiveBackend, type BackendName, useBackend } from '@tomokit/backends';
import type { ModelFile } from '@tomokit/model-file';
import { predictionWork } from '@tomokit/models/work';
import {
  type NnunetChoices,
  configureNnunet,
  createNnunetLabeller,
  findModels,
  nnunetMethod,
} from '@tomokit/nnunet';
import { type SegmentResult, createSegmenter } from '@tomokit/organ-segmentation';
import { type Progress, type TaskOptions, type Volume, labelMapOn } from '@tomokit/volume';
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

/** Opens the model first, which validates it. Then `auto` picks a backend for this model and scan. */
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

type Source = { name: string; files: File[] };

/** With `source`, the model is loaded by its name from those files, and `given` is only a fallback. */
async function chosenNnunet(given: ModelFile, choices: NnunetChoices, source?: Source): Promise<ModelFile> {
  const own = source && (await findModels(source.files)).find(({ name }) => name === source.name);
  return configureNnunet((await own?.open()) ?? given, choices);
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

  /** The model has one label, and searches the whole scan. */
  async detectWithNnunet(
    scan: Volume[],
    given: ModelFile,
    report: OnProgress,
    threshold: number,
    choices: NnunetChoices,
    source?: Source,
  ): Promise<Pick<DetectResult, 'detections' | 'findings' | 'probability' | 'searched'>> {
    const labeller = await open(createNnunetLabeller, await chosenNnunet(given, choices, source), scan);
    const found = await labeller.label(scan, { ...sparingly(report), probabilities: true });
    const probability = found.probabilities![found.structures[0].name];
    const searched = labelMapOn(probability, new Uint8Array(probability.data.length).fill(1));
    const detections = findDetections(probability, { threshold });
    return moved({ detections, findings: found.findings, probability, searched }, probability, searched);
  },

  async segmentWithNnunet(
    scan: Volume[],
    given: ModelFile,
    report: OnProgress,
    choices: NnunetChoices,
    source?: Source,
  ): Promise<SegmentResult> {
    const model = await chosenNnunet(given, choices, source);
    const segmenter = await open((own) => createSegmenter(own, { methods: [nnunetMethod] }), model, scan);
    const found = await segmenter.segment(scan, sparingly(report));
    return moved(found, found.labels);
  },
};

export type ModelApi = typeof api;
expose(api);
