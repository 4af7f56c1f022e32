import { readFile } from 'node:fs/promises';
import type * as tf from '@tensorflow/tfjs-core';
import { type ModelFile, type Weights, decodeModel, decodeSafetensors } from '@tomokit/model-file';
import { ImplicitUNet, parseImplicitUNetConfig, Network, describeArchitecture } from '@tomokit/networks';
import { type Volume, toClosestRas } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import type { Result } from '../job.js';

type Work<Value> = (restartClock: () => void) => Value | Promise<Value>;

/** Work that is ready to be timed. */
export interface Task {
  readonly run: Work<Result | void>;
  /** Gives what is compared with the rivals, where that is not the result of `run`. */
  readonly check?: Work<Result>;
  /** The whole work is this many times what `run` does. */
  readonly scale?: number;
  /** For work that another process does. */
  readonly peakMiB?: () => number;
  /** For a peer. */
  readonly version?: string;
}

export const readTensors = async (path: string): Promise<Weights> =>
  decodeSafetensors(await readFile(path)).tensors as Weights;
export const readModel = async (path: string): Promise<ModelFile> => decodeModel(await readFile(path));
export const readUpright = async (path: string): Promise<Volume> => toClosestRas(await readVolume(path));

export async function readImplicitUNet(path: string): Promise<ImplicitUNet> {
  const { metadata, weights } = await readModel(path);
  return new ImplicitUNet(parseImplicitUNetConfig(metadata.architecture), weights);
}

/** The tensors' values. The tensors are disposed. */
export async function take(...tensors: tf.Tensor[]): Promise<Result> {
  const values = await Promise.all(tensors.map((tensor) => tensor.data()));
  for (const tensor of tensors) tensor.dispose();
  return values;
}

export async function readNetwork(path: string): Promise<Network> {
  const { metadata, weights } = await readModel(path);
  return new Network(describeArchitecture(metadata.architecture), weights);
}
