/// <reference lib="esnext.disposable" preserve="true" />
import * as tf from '@tensorflow/tfjs-core';
import type { Detection } from '@tomokit/annotations';
import type { ModelFile } from '@tomokit/model-file';
import { checkNotDisposed, loadMembers } from '@tomokit/model-file/internal';
import { networkCost } from '@tomokit/networks';
import { preferredBatchSize } from '@tomokit/ops3d';
import { predictTiled } from '@tomokit/patch-sampler';
import { type Channels, type MemoryOptions, checkChannels } from '@tomokit/training';
import { meanOf } from '@tomokit/training/internal';
import { resampleWithin } from '@tomokit/transforms';
import { loadUNet } from '@tomokit/unet3d';
import { type Finding, type LabelMap, type Volume, TomokitError } from '@tomokit/volume';
import { checkOptions, checkVolume, withAxesOf } from '@tomokit/volume/internal';
import { checkThreshold, findDetections } from './detections.js';
import { checkMemoryToDetect } from './memory.js';
import { channelNames, readSettings } from './model.js';
import { networkInput, networkMargin, voxelLogits } from './network-pass.js';
import { type SearchOptions, prepareScan } from './prepare-scan.js';
import { checkExtent } from './scan-checks.js';
import { lookAgain } from './second-look.js';

/** The options of `detect`. */
export interface DetectOptions extends SearchOptions, MemoryOptions {
  /** The probability from which a voxel belongs to a detection. Default: the model's. */
  readonly threshold?: number;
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

/** An aneurysm model that is loaded on the active backend. */
export interface Detector extends Disposable {
  /** Finds aneurysms in a TOF-MRA scan, in any axis order. Refuses a scan unlike the training scans. */
  detect(scan: Channels, options?: DetectOptions): Promise<DetectResult>;
  /** Frees the weights. */
  dispose(): void;
}

/** Loads a model onto the active backend, to run on any number of scans. An ensemble's probabilities are averaged. */
export function createDetector(model: ModelFile): Detector {
  const settings = readSettings(model);
  const { processing, threshold: modelThreshold } = settings;
  const { tileVoxels, marginVoxels, contextVoxels, minVolumeMm3 } = processing;
  const networks = loadMembers(model, (weights) => loadUNet({ ...model, weights }));

  function predict(tiles: tf.Tensor5D): tf.Tensor {
    const input = networkInput(tf.squeeze(tiles, [4]), processing);
    const kept = { side: tiles.shape[1] - 2 * marginVoxels, marginVoxels: marginVoxels - contextVoxels };
    const each = networks.map((network) => {
      const output = network.predict(input, { marginVoxels: networkMargin(processing, kept.marginVoxels) });
      return tf.sigmoid(voxelLogits(output, processing, kept));
    });
    return meanOf(each);
  }

  const { inputChannels, baseWidth } = networks[0].config;
  const valuesATile = tileVoxels ** 3 * Math.max(inputChannels, 2 * baseWidth);
  const side = (tileVoxels - 2 * contextVoxels) >> Number(processing.pooled);
  const { predictBytes: networkBytes } = networkCost(
    networks[0].description,
    { image: [1, side, side, side, inputChannels] },
    { members: networks.length, marginVoxels: networkMargin(processing, marginVoxels - contextVoxels) },
  );

  /** A separate function, so that the network's input is freed before the output is resampled. */
  async function search(scan: Volume, options: SearchOptions) {
    const { signal, onProgress } = options;
    const { image, tiles, ...prepared } = await prepareScan(scan, settings, options);
    const predicted = await predictTiled(image, predict, {
      tileVoxels,
      marginVoxels,
      tiles: tiles.run,
      batchSize: preferredBatchSize(valuesATile),
      signal,
      onProgress,
    });
    await lookAgain(image, predicted, predict, processing, options);
    if (predicted.data.includes(NaN)) {
      throw new TomokitError('bad-input', "the network's output is NaN: the model's weights are damaged");
    }
    return {
      predicted: withAxesOf(predicted, scan, { reuse: true }),
      tiles: { run: tiles.run.length, all: tiles.all },
      ...prepared,
    };
  }

  async function detect(channels: Channels, options: DetectOptions = {}): Promise<DetectResult> {
    checkOptions(options, '{ threshold: 0.5 }');
    const { threshold = modelThreshold, signal } = options;
    signal?.throwIfAborted();
    checkNotDisposed(networks[0].trainable, 'the detector');
    const [scan] = checkChannels(channels, channelNames);
    if (options.mask) checkVolume(options.mask, 'the mask');
    checkThreshold(threshold);
    checkExtent(scan);
    checkMemoryToDetect(scan, { processing, networkBytes }, options);
    const { predicted, ...found } = await search(scan, options);
    const probability = resampleWithin(predicted, found.searched);
    return { detections: findDetections(probability, { threshold, minVolumeMm3 }), probability, ...found };
  }

  const dispose = () => networks.forEach((network) => network.dispose());
  return { detect, dispose, [Symbol.dispose]: dispose };
}
