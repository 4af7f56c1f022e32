import { signal } from '@preact/signals';
import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import type { ActiveBackend } from '@tomokit/backends';
import { matchChannels } from '@tomokit/datasets/internal';
import { type ModelFile, trainingScansOf } from '@tomokit/model-file';
import type { NnunetChoices } from '@tomokit/nnunet';
import { type Finding, type Progress, type Volume, assertFitForModel } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { type Remote, proxy } from 'comlink';
import { unreachable } from '../cases/connection.js';
import type { ModelApi } from '../workers/model.worker.js';
import { type Thread, moved, startThread } from '../workers/threads.js';
import { showError } from './alert.js';
import { showOwnResult } from './kept-results.js';
import { type ModelChoice, choicesFor, detects, model, stagesOf } from './models.js';
import { type Labelling, type Search, trainedOnFinding } from './results.js';
import { type OpenScan, scan } from './view.js';

export const backendChoices = { auto: 'Automatic', simd: 'CPU', webgpu: 'GPU' };
export const backend = signal<keyof typeof backendChoices>('auto');
/** Set while a model runs. */
export const progress = signal<Progress & { readonly secondsLeft?: number }>();

let running: Thread<ModelApi> | undefined;

interface Job {
  readonly owner: OpenScan;
  readonly runner: Remote<ModelApi>;
  readonly input: [Volume[], ModelFile, (progress: Progress) => void];
}

async function detect(
  { owner: { worker }, runner, input }: Job,
  { name, files }: ModelChoice,
  choices: NnunetChoices,
): Promise<Omit<Search, 'origin'>> {
  // The detector checks these settings. An nnU-Net has neither.
  const { threshold = 0.5, preprocessing } = input[1].metadata;
  const { minVolumeMm3 = 0 } = preprocessing as Partial<AneurysmRecipe['processing']>;
  const { detections, findings, searched, probability } = await (stagesOf(input[1].metadata).length > 0
    ? runner.detectWithNnunet(...input, threshold, choices, files && { name, files })
    : runner.detect(...input));
  await worker.keepSearch(moved({ searched, probability }, searched, probability));
  return {
    task: 'aneurysm',
    detections,
    findings,
    threshold,
    defaultThreshold: threshold,
    leastThreshold: 0,
    // Uses the current scan's worker, since reopening the case starts a new one.
    at: (other) => scan.value!.worker.detectionsAt(other, minVolumeMm3),
  };
}

async function segment(
  { owner: { worker }, runner, input }: Job,
  { name, files }: ModelChoice,
  choices: NnunetChoices,
): Promise<Omit<Labelling, 'origin'>> {
  const { labels, volumes, findings } = await (stagesOf(input[1].metadata).length > 0
    ? runner.segmentWithNnunet(...input, choices, files && { name, files })
    : runner.segment(...input));
  const places = await worker.keepLabels(moved(labels, labels));
  return { task: 'organs', volumes, places, findings };
}

async function trainedOnFindings({ worker }: OpenScan, file: ModelFile): Promise<Finding[]> {
  const wasTrainedOn = trainingScansOf(file)?.includes((await worker.identity()).voxels!);
  return wasTrainedOn ? [trainedOnFinding] : [];
}

function channelNamesOf({ metadata }: ModelFile): string[] | undefined {
  const { channels } = metadata.preprocessing as { channels?: (string | { name: string })[] };
  return channels?.map((one) => (typeof one === 'string' ? one : one.name));
}

/**
 * The model's input: the scan, or all of its case's channels. If the channels are separate files and the
 * model names none, it gets only the scan.
 */
async function channelsFor(owner: OpenScan, file: ModelFile): Promise<Volume[]> {
  const [{ channels: own, worker }, takes] = [owner, channelNamesOf(file)];
  if (own && (takes ?? own.is4d)) {
    const { names, isNumbered } = own;
    // The model refuses too few or too many.
    const order =
      names.length === takes?.length ? matchChannels(names, takes, isNumbered) : [...names.keys()];
    return Promise.all(order.map(async (i) => worker.readChannel(...(await own.sourceOf(i)))));
  }
  const files = takes && (await owner.channelFiles(takes));
  if (!files || files.length === 1) return [await worker.copyOfScan()];
  return Promise.all(files.map((one) => worker.readChannel(one)));
}

function unusedChannels({ channels }: OpenScan, file: ModelFile): Finding[] {
  if (!channels || channelNamesOf(file)) return [];
  const { names, main } = channels;
  return [warning('channels', `of the channels ${names.join(', ')}, the model saw only ${names[main]}`)];
}

function describe({ name, threads, software, whyNoGpu }: ActiveBackend): string {
  if (name === 'webgpu') return software ? 'an emulated GPU' : 'the GPU';
  const cpu = threads === 1 ? 'one CPU thread' : `${threads} CPU threads`;
  return whyNoGpu ? `${cpu} (${whyNoGpu})` : cpu;
}

export function stopRun(): void {
  running?.stop();
  running = progress.value = undefined;
}

export async function runModel(): Promise<void> {
  const [owner, chosen] = [scan.value, model.value];
  if (!owner || !chosen?.file || running) return;
  const [startMs, choices] = [performance.now(), choicesFor(chosen.file.metadata)];
  const run = detects(chosen.file.metadata) ? detect : segment;
  const worker = new Worker(new URL('../workers/model.worker.ts', import.meta.url), { type: 'module' });
  const thread = (running = startThread<ModelApi>(
    worker,
    (error = unreachable()) => (stopRun(), showError(error)),
  ));
  let first: Progress & { atMs: number };
  function report(now: Progress): void {
    if (first?.stage !== now.stage || now.done < first.done) first = { ...now, atMs: performance.now() };
    const secondsEach = (performance.now() - first.atMs) / 1000 / (now.done - first.done);
    if (running === thread) progress.value = { ...now, secondsLeft: secondsEach * (now.total - now.done) };
  }
  report({ stage: 'starting', done: 0, total: 1 });
  try {
    assertFitForModel(owner.findings);
    const [, channels] = await Promise.all([
      thread.api.start(backend.value),
      channelsFor(owner, chosen.file),
    ]);
    const job: Job = {
      owner,
      runner: thread.api,
      input: [moved(channels, ...channels), chosen.file, proxy(report)],
    };
    const found = await run(job, chosen.choice, choices);
    const seconds = ((performance.now() - startMs) / 1000).toFixed(1);
    const origin = `${chosen.choice.name}, ${seconds} s on ${describe(await thread.api.backend())}`;
    const findings = [
      ...found.findings,
      ...unusedChannels(owner, chosen.file),
      ...(await trainedOnFindings(owner, chosen.file)),
    ];
    if (scan.value === owner) showOwnResult(owner, { ...found, findings, origin }, { isUnsaved: true });
  } finally {
    if (running === thread) stopRun();
  }
}
