/// <reference lib="esnext.disposable" preserve="true" />
import { type Channels, type MemoryOptions, checkChannels } from '@tomokit/training';
import {
  type AllowOptions,
  type Finding,
  type Grid,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  assertFitForModel,
  assertSameGrid,
  labelMapOn,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { checkLabelMap, checkOptions, warning } from '@tomokit/volume/internal';
import { type Structure, structuresOf } from './configure.js';
import { checkScan, checkSettings } from './findings.js';
import type { NnunetModel } from './model.js';
import { keepLabels, keepLargestComponent } from './postprocessing.js';
import { keysOf } from './predict/label-stage.js';
import { createLoader } from './predict/loader.js';
import { runStages } from './predict/run-stages.js';
import { type Stage, previousValuesOf, readSettings } from './settings.js';
import { runTotalSegmentator } from './totalsegmentator/wrapper.js';

/** The options of `label`. */
export interface NnunetLabelOptions extends TaskOptions, MemoryOptions, AllowOptions {
  /** Also gives each structure's probability, at four bytes a voxel each. */
  readonly probabilities?: boolean;
  /** For a cascade: labels on the scan's grid, such as corrected ones, that replace its first stage's. */
  readonly previousStage?: LabelMap;
}

/** What `label` found in a scan. Every volume has the scan's grid. */
export interface NnunetLabels {
  readonly labels: LabelMap<Uint8Array | Uint16Array>;
  /** What was looked for, with the labels that make up each. Regions may overlap. */
  readonly structures: readonly { readonly name: string; readonly labels: readonly number[] }[];
  /**
   * If asked for: the probability of each structure or region by name, before any postprocessing. The
   * background is included only if the maps then sum to 1.
   */
  readonly probabilities?: Record<string, Volume<Float32Array>>;
  /** How many tiles covered the scan, in all stages. */
  readonly tiles: number;
  readonly findings: Finding[];
}

/** Segments scans with an nnU-Net or TotalSegmentator model on the active backend. */
export interface NnunetLabeller extends Disposable {
  /** Labels a scan, or its channels in the model's order. One scan at a time. */
  label(scan: Channels, options?: NnunetLabelOptions): Promise<NnunetLabels>;
  /** Frees the weights. */
  dispose(): void;
}

function checkPrevious(labels: LabelMap, scan: Grid, stage: Stage): LabelMap<Uint16Array> {
  if (stage.previousLabels === 0)
    throw new TomokitError('bad-argument', 'only a cascade has a previous stage');
  checkLabelMap(labels, 'the previous stage');
  assertSameGrid(scan, labels);
  const known = new Set([0, ...previousValuesOf(stage), ...stage.outputs]);
  const stray = labels.data.find((label) => !known.has(label));
  if (stray === undefined) return labelMapOn(scan, new Uint16Array(labels.data));
  throw new TomokitError('bad-input', `the previous stage has the label ${stray}, which the model lacks`);
}

function remainderOf(grid: Grid, probabilities: readonly Volume<Float32Array>[]): Volume<Float32Array> {
  const rest = new Float32Array(voxelCount(grid)).fill(1);
  for (const { data } of probabilities)
    for (let i = 0; i < rest.length; i++) rest[i] = Math.max(0, rest[i] - data[i]);
  return volumeOn(grid, rest);
}

/** Runs a model on any number of scans, as nnU-Net or TotalSegmentator does. Weights are loaded when first needed. */
export function createNnunetLabeller(model: NnunetModel): NnunetLabeller {
  const settings = readSettings(model);
  const { stages, structures, postprocessing = [], tileStep } = settings;
  const names = model.metadata.labels;
  const isKept = ({ labels }: Structure) => labels.every((label) => structures?.includes(label) ?? true);
  const sought = structuresOf(model.metadata).filter(isKept);
  const nameOfKey = stages.at(-1)!.regions?.toSpliced(0, 0, names[0]) ?? names;
  const loader = createLoader(model);
  let state: 'idle' | 'busy' | 'disposed' = 'idle';

  async function labelChannels(
    channels: readonly Volume[],
    options: NnunetLabelOptions,
  ): Promise<NnunetLabels> {
    const findings = [...checkScan(channels, settings), ...checkSettings(settings, names)];
    assertFitForModel(findings, options);
    const previous =
      options.previousStage && checkPrevious(options.previousStage, channels[0], stages.at(-1)!);
    const all = [...new Set(stages.flatMap(keysOf))];
    const isWanted = (key: number) => key > 0 && sought.some(({ name }) => name === nameOfKey[key]);
    const wanted = options.probabilities ? all.filter(isWanted) : [];
    const results = settings.totalSegmentator ? (2 + 4 * wanted.length) * voxelCount(channels[0]) : 0;
    const heldBytes = channels.reduce((sum, { data }) => sum + data.byteLength, results);
    const run = {
      ...options,
      model,
      loader,
      tileStep,
      wanted,
      heldBytes,
      title: 'network passes',
    };
    const { labels, probabilities, tiles } = await (settings.totalSegmentator
      ? runTotalSegmentator(channels[0], settings, run)
      : runStages(channels, stages.slice(previous ? -1 : 0), run, previous));
    for (const group of postprocessing) keepLargestComponent(labels, group);
    if (structures) keepLabels(labels, structures);
    // With one label, such as a lesion, finding nothing is usual.
    if (names.length > 2 && !labels.data.some((label) => label > 0))
      findings.push(
        warning(
          'nothing-found',
          'no structure was found: check that the scan is of the kind that the model was trained on',
        ),
      );
    if (
      options.probabilities &&
      !structures &&
      !stages.at(-1)!.paints &&
      (!settings.totalSegmentator || stages.length === 1)
    )
      probabilities.set(0, remainderOf(labels, [...probabilities.values()]));
    const named = [...probabilities].map(([key, volume]) => [nameOfKey[key], volume] as const);
    return {
      labels,
      structures: sought,
      ...(options.probabilities && { probabilities: Object.fromEntries(named) }),
      tiles,
      findings,
    };
  }

  async function label(scan: Channels, options: NnunetLabelOptions = {}): Promise<NnunetLabels> {
    checkOptions(options, '{ probabilities: true }');
    options.signal?.throwIfAborted();
    if (state !== 'idle')
      throw new TomokitError(
        'bad-argument',
        `the labeller ${state === 'busy' ? 'is busy with another scan' : 'has been disposed'}`,
      );
    if ((options as { spacingMm?: number }).spacingMm !== undefined)
      throw new TomokitError('unsupported', "an nnU-Net labels the scan's own voxels, and takes no spacing");
    state = 'busy';
    try {
      return await labelChannels(checkChannels(scan, settings.channels), options);
    } finally {
      if (state === 'busy') state = 'idle';
      else loader.dispose();
    }
  }

  function dispose(): void {
    state = 'disposed';
    loader.dispose();
  }
  return { label, dispose, [Symbol.dispose]: dispose };
}
