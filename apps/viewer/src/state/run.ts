import { signal } from '@preact/signals';
import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import type { ActiveBackend } from '@tomokit/backends';
import type { ModelFile } from '@tomokit/model-file';
import { type Progress, type Volume, assertFitForModel } from '@tomokit/volume';
import { type Remote, proxy } from 'comlink';
import type { ModelApi } from '../workers/model.worker.js';
import { type Thread, moved, startThread } from '../workers/threads.js';
import { showError } from './alert.js';
import { model } from './models.js';
import { type Labelling, type Search, showResult } from './results.js';
import { type OpenScan, scan } from './view.js';

export const backendChoices = { auto: 'Automatic', simd: 'CPU', webgpu: 'GPU' };
export const backend = signal<keyof typeof backendChoices>('auto');
/** Set while a model runs. */
export const progress = signal<Progress>();

let running: Thread<ModelApi> | undefined;

interface Job {
  readonly owner: OpenScan;
  readonly runner: Remote<ModelApi>;
  readonly input: [Volume, ModelFile, (progress: Progress) => void];
}

async function detect({ owner: { worker }, runner, input }: Job): Promise<Omit<Search, 'origin'>> {
  const { detections, findings, searched, probability } = await runner.detect(...input);
  await worker.keepSearch(moved({ searched, probability }, searched, probability));
  // The detector has checked these settings.
  const { threshold, preprocessing } = input[1].metadata as { threshold: number; preprocessing: object };
  const { minVolumeMm3 } = preprocessing as AneurysmRecipe['processing'];
  return {
    task: 'aneurysm',
    detections,
    findings,
    threshold,
    defaultThreshold: threshold,
    leastThreshold: 0,
    at: (other) => worker.detectionsAt(other, minVolumeMm3),
  };
}

async function segment({ owner: { worker }, runner, input }: Job): Promise<Omit<Labelling, 'origin'>> {
  const { labels, volumes, findings } = await runner.segment(...input);
  const places = await worker.keepLabels(moved(labels, labels));
  return { task: 'organs', volumes, places, findings };
}

function describe({ name, threads, software }: ActiveBackend): string {
  if (name === 'webgpu') return software ? 'an emulated GPU' : 'the GPU';
  return threads === 1 ? 'one CPU thread' : `${threads} CPU threads`;
}

export function stopRun(): void {
  running?.stop();
  running = progress.value = undefined;
}

export async function runModel(): Promise<void> {
  const [owner, chosen] = [scan.value, model.value];
  if (!owner || !chosen?.file || running) return;
  const startMs = performance.now();
  const worker = new Worker(new URL('../workers/model.worker.ts', import.meta.url), { type: 'module' });
  const thread = (running = startThread<ModelApi>(worker, (error) => (stopRun(), showError(error))));
  const report = (now: Progress): void => void (running === thread && (progress.value = now));
  report({ stage: 'starting', done: 0, total: 1 });
  try {
    assertFitForModel(owner.findings);
    const [active, copy] = await Promise.all([thread.api.start(backend.value), owner.worker.copyOfScan()]);
    const job: Job = { owner, runner: thread.api, input: [moved(copy, copy), chosen.file, proxy(report)] };
    const found = await (chosen.file.metadata.task === 'aneurysm' ? detect(job) : segment(job));
    const seconds = ((performance.now() - startMs) / 1000).toFixed(1);
    if (scan.value === owner)
      showResult({ ...found, origin: `${chosen.choice.name}, ${seconds} s on ${describe(active)}` });
  } finally {
    if (running === thread) stopRun();
  }
}
