import { type Weights, decodeSafetensors, encodeSafetensors } from '@tomokit/model-file';
import { checksumOf } from '@tomokit/model-file/internal';
import { TomokitError } from '@tomokit/volume';
import type { Checkpoint } from './checkpoint.js';

const formatVersion = 1;

/** A safetensors file of flat tensors. `state` is JSON, one byte a value, since it can outgrow a header. */
export function encodeCheckpoint({ step, values, optimiser, extra }: Checkpoint): Uint8Array {
  const tensors: Weights = {};
  const add = (name: string, data: Float32Array) => (tensors[name] = { shape: [data.length], data });
  const state = JSON.stringify({ step, updates: optimiser.step, extra });
  add('state', new Float32Array(new TextEncoder().encode(state)));
  values.forEach((data, i) => add(`value.${i}`, data));
  optimiser.moments.forEach(({ mean }, i) => add(`mean.${i}`, mean));
  optimiser.moments.forEach(({ square }, i) => add(`square.${i}`, square));
  const crc = String(checksumOf(Object.values(tensors).map(({ data }) => data)));
  return encodeSafetensors(tensors, { tomokit_checkpoint: String(formatVersion), crc32c: crc });
}

export function decodeCheckpoint(bytes: Uint8Array): Checkpoint {
  const { tensors, metadata } = decodeSafetensors(bytes);
  const version = Number(metadata.tomokit_checkpoint);
  if (version > formatVersion) {
    throw new TomokitError(
      'unsupported',
      `the checkpoint has format version ${version}, and this tomokit reads up to ${formatVersion}: update tomokit`,
    );
  }
  const named = (start: string) =>
    Object.entries(tensors).flatMap(([name, { data }]) =>
      name.startsWith(start) ? [data as Float32Array] : [],
    );
  if (version !== formatVersion || !tensors.state || metadata.crc32c !== String(checksumOf(named('')))) {
    throw new TomokitError('bad-input', 'the file is damaged, or is no checkpoint');
  }
  const text = new TextDecoder().decode(new Uint8Array(tensors.state.data as Float32Array));
  const { step, updates, extra } = JSON.parse(text) as { step: number; updates: number; extra?: unknown };
  const squares = named('square.');
  const moments = named('mean.').map((mean, i) => ({ mean, square: squares[i] }));
  return { step, values: named('value.'), optimiser: { step: updates, moments }, extra };
}
