import * as tf from '@tensorflow/tfjs-core';
import type { Detection } from '@tomokit/annotations';
import type { ModelFile } from '@tomokit/model-file';
import { predictTiled } from '@tomokit/patch-sampler';
import { loadUNet } from '@tomokit/unet3d';
import {
  type Finding,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  reorientLike,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { findDetections } from './detections.js';
import { readSettings } from './model.js';
import { checkScan, isolateBrain, normaliseOnto } from './preprocess.js';
import { coveringGrid, resampleAlongAxes, takeValues } from './resample.js';
import { channelCount, shapeChannels } from './shape-channels.js';
import { voxelsRead } from './voxels-read.js';

export interface DetectOptions extends TaskOptions {
  /** The probability from which a voxel belongs to a detection. Default: the model's. */
  readonly threshold?: number;
  /** Also run the tiles that lie outside the brain mask. The result is the same. Default false. */
  readonly allTiles?: boolean;
  /** False searches the whole scan. Default: strip the skull as in training. */
  readonly skullStrip?: boolean;
}

export interface DetectResult {
  /** Best first, in RAS millimetres. */
  readonly detections: Detection[];
  /** On the scan's grid, and 0 where it was not searched. */
  readonly probability: Volume<Float32Array>;
  /** On the scan's grid: 1 where a detection was possible. */
  readonly searched: LabelMap<Uint8Array>;
  readonly findings: Finding[];
}

export interface Detector {
  detect(scan: Volume, options?: DetectOptions): Promise<DetectResult>;
  /** Frees the weights. */
  dispose(): void;
}

const untrainedFinding: Finding = {
  severity: 'warning',
  code: 'untrained-model',
  message: 'the model is untrained, so its result means nothing',
};

/** Loads a model onto the active backend, to run on any number of scans. */
export function createDetector(model: ModelFile): Detector {
  const { processing, threshold: modelThreshold, untrained } = readSettings(model);
  const { voxelMm, tileVoxels, marginVoxels, contextVoxels, minVolumeMm3 } = processing;
  const network = loadUNet(model);

  async function toInput(tile: Volume): Promise<tf.Tensor5D> {
    const side = tileVoxels - 2 * contextVoxels;
    const channels = await shapeChannels(tile, processing);
    return tf.tensor5d(channels, [1, side, side, side, channelCount(processing)]);
  }

  async function detect(scan: Volume, options: DetectOptions = {}): Promise<DetectResult> {
    const { threshold = modelThreshold, allTiles = false, skullStrip = true, signal, onProgress } = options;
    if (!(threshold > 0 && threshold <= 1)) {
      throw new TomokitError('bad-argument', `a threshold is above 0 and at most 1, not ${threshold}`);
    }
    checkScan(scan);
    const upright = toClosestRas(scan);
    const stripPreset = skullStrip ? processing.skullStrip : 'none';
    const { stripped, mask, findings } = await isolateBrain(upright, stripPreset, options);

    const grid = coveringGrid(upright, [voxelMm, voxelMm, voxelMm]);
    const predicted = await predictTiled(
      await normaliseOnto(stripped, grid, processing.scaling),
      (tile) => tf.sigmoid(network.predict(tile, { marginVoxels: marginVoxels - contextVoxels })),
      {
        tileVoxels,
        marginVoxels,
        toInput,
        mask: allTiles ? undefined : voxelsRead(mask, grid),
        signal,
        onProgress,
      },
    );
    const values = await takeValues(resampleAlongAxes(predicted, upright));
    for (let i = 0; i < values.length; i++) values[i] *= mask.data[i];
    if (values.includes(NaN)) {
      throw new TomokitError('bad-input', "the network's output is NaN: the model's weights are damaged");
    }

    const probability = volumeOn(upright, values);
    return {
      detections: findDetections(probability, { threshold, minVolumeMm3 }),
      probability: reorientLike(probability, scan),
      searched: reorientLike(mask, scan),
      findings: untrained ? [...findings, untrainedFinding] : findings,
    };
  }

  return { detect, dispose: () => network.dispose() };
}
