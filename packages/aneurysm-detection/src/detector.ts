/// <reference lib="esnext.disposable" preserve="true" />
import * as tf from '@tensorflow/tfjs-core';
import type { Detection } from '@tomokit/annotations';
import type { ModelFile } from '@tomokit/model-file';
import { checkNotDisposed, loadMembers } from '@tomokit/model-file/internal';
import { preferredBatchSize } from '@tomokit/ops3d';
import { planTiles, predictTiled } from '@tomokit/patch-sampler';
import { checkIsScan, untrainedFinding } from '@tomokit/training/internal';
import { loadUNet } from '@tomokit/unet3d';
import {
  type Finding,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  reorientLike,
  voxelCount,
} from '@tomokit/volume';
import { checkOptions, checkVolume } from '@tomokit/volume/internal';
import { tilesNearBlood } from './choose-tiles.js';
import { checkThreshold, findDetections } from './detections.js';
import { readSettings } from './model.js';
import { networkInput, networkMargin, voxelLogits } from './network-pass.js';
import { interpolateWithin, withoutTiles } from './onto-scan.js';
import { isolateBrain, normaliseOnto } from './preprocess.js';
import { coveringGrid } from './resample.js';
import { looksLikeCt } from './scan-checks.js';
import { compareKinds, kindOf } from './scan-kind.js';

/** The options of `detect`. */
export interface DetectOptions extends TaskOptions {
  /** The probability from which a voxel belongs to a detection. Default: the model's. */
  readonly threshold?: number;
  /** Also run the tiles that hold nothing as bright as blood. Default false. */
  readonly allTiles?: boolean;
  /** False searches the whole scan. Default: strip the skull as in training. */
  readonly skullStrip?: boolean;
  /** Your own brain mask, on the scan's grid, in place of the skull strip's. */
  readonly mask?: LabelMap;
}

/** What `detect` found in a scan. */
export interface DetectResult {
  /** Best first, in RAS millimetres. */
  readonly detections: Detection[];
  /** On the scan's grid, and 0 where it was not searched. */
  readonly probability: Volume<Float32Array>;
  /** On the scan's grid: 1 where a detection was possible. */
  readonly searched: LabelMap<Uint8Array>;
  /** The volume that the skull strip or your mask kept. */
  readonly keptMl: number;
  /** How many tiles the network ran on, of those that cover the scan. */
  readonly tiles: { readonly run: number; readonly all: number };
  readonly findings: Finding[];
}

/** A model on the active backend. */
export interface Detector extends Disposable {
  /** Finds the aneurysms in a time-of-flight MR angiogram, in any axis order. */
  detect(scan: Volume, options?: DetectOptions): Promise<DetectResult>;
  /** Frees the weights. */
  dispose(): void;
}

const nothingSearchedFinding: Finding = {
  severity: 'warning',
  code: 'nothing-searched',
  message: 'nothing in the scan is as bright as blood, so none of it was searched',
};

/** 2 GiB of values: at 0.4 mm, a cube of 325 mm. */
const mostVoxels = 2 ** 29;

/** Loads a model onto the active backend, to run on any number of scans. An ensemble's probabilities are averaged. */
export function createDetector(model: ModelFile): Detector {
  const { processing, threshold: modelThreshold, untrained, trainedOn } = readSettings(model);
  const { voxelMm, tileVoxels, marginVoxels, contextVoxels, minVolumeMm3 } = processing;
  const networks = loadMembers(model, (weights) => loadUNet({ ...model, weights }));

  function predict(tiles: tf.Tensor5D): tf.Tensor {
    const input = networkInput(tf.squeeze(tiles, [4]), processing);
    const kept = { side: tileVoxels - 2 * marginVoxels, marginVoxels: marginVoxels - contextVoxels };
    const each = networks.map((network) => {
      const output = network.predict(input, { marginVoxels: networkMargin(processing, kept.marginVoxels) });
      return tf.sigmoid(voxelLogits(output, processing, kept));
    });
    return each.length === 1
      ? each[0]
      : tf.div(
          each.reduce((sum, next) => tf.add(sum, next)),
          each.length,
        );
  }

  const { inputChannels, baseWidth } = networks[0].config;
  const valuesATile = tileVoxels ** 3 * Math.max(inputChannels, 2 * baseWidth);

  async function detect(scan: Volume, options: DetectOptions = {}): Promise<DetectResult> {
    checkOptions(options, '{ threshold: 0.5 }');
    const { threshold = modelThreshold, allTiles = false, skullStrip = true, signal, onProgress } = options;
    signal?.throwIfAborted();
    checkNotDisposed(networks[0].trainable, 'the detector');
    checkIsScan(scan);
    if (options.mask) checkVolume(options.mask, 'the mask');
    checkThreshold(threshold);
    if (!trainedOn.modalities.includes('CT') && looksLikeCt(scan)) {
      throw new TomokitError(
        'bad-input',
        "the scan's values are those of a CT, and this model is for time-of-flight MR angiograms",
      );
    }
    const by = options.mask ?? (skullStrip ? processing.skullStrip : 'none');
    const brain = await isolateBrain(scan, by, options);
    const grid = coveringGrid(brain.mask, [voxelMm, voxelMm, voxelMm]);
    if (voxelCount(grid) > mostVoxels) {
      throw new TomokitError(
        'too-large',
        `at the model's ${voxelMm} mm the scan has ${grid.size.join('×')} voxels, and the limit is 2²⁹: crop it to the head`,
      );
    }

    const all = planTiles(grid.size, processing);
    const tiles = allTiles ? all : await tilesNearBlood(all, grid, brain, processing);
    const predicted = await predictTiled(await normaliseOnto(brain, grid, processing.scaling), predict, {
      tileVoxels,
      marginVoxels,
      tiles,
      batchSize: preferredBatchSize(valuesATile),
      signal,
      onProgress,
    });
    const run = new Set(tiles);
    const searched = withoutTiles(
      brain.mask,
      all.filter((tile) => !run.has(tile)),
      grid,
    );
    if (predicted.data.includes(NaN)) {
      throw new TomokitError('bad-input', "the network's output is NaN: the model's weights are damaged");
    }
    const probability = interpolateWithin(predicted, searched);
    return {
      detections: findDetections(probability, { threshold, minVolumeMm3 }),
      probability: reorientLike(probability, scan),
      searched: reorientLike(searched, scan),
      keptMl: brain.keptMl,
      tiles: { run: tiles.length, all: all.length },
      findings: [
        ...brain.findings,
        ...compareKinds(kindOf(scan, brain.levels), trainedOn, voxelMm),
        ...(tiles.length === 0 ? [nothingSearchedFinding] : []),
        ...(untrained ? [untrainedFinding] : []),
      ],
    };
  }

  const dispose = () => networks.forEach((network) => network.dispose());
  return { detect, dispose, [Symbol.dispose]: dispose };
}
