import { TomokitError } from '@tomokit/volume';
import { z } from 'zod';
import { checkBytes } from './arguments.js';
import {
  type DtypeName,
  type StoredTensor,
  dtypes,
  elementCount,
  isDtypeName,
  readValues,
} from './dtypes.js';
import { parseJson, parseSettings } from './settings.js';
import type { Weights } from './weights.js';

/** The content of a safetensors file. */
export interface Safetensors {
  readonly tensors: Record<string, StoredTensor & { readonly dtype: DtypeName }>;
  readonly metadata: Record<string, string>;
}

const lengthBytes = 8;
const largestHeaderBytes = 4 * 2 ** 20;
const count = z.int().nonnegative();
const entriesSchema = z.record(
  z.string().max(1024),
  z.object({
    dtype: z.string().max(16),
    shape: z.array(count).max(16),
    data_offsets: z.tuple([count, count]),
  }),
);
const metadataSchema = z.record(z.string(), z.string());
const cutShort = () => new TomokitError('bad-input', 'the file is cut short: copy or download it again');

/** Throws unless a file's first 16 bytes can be those of a safetensors file. */
export function checkSafetensorsStart(bytes: Uint8Array): void {
  checkBytes(bytes);
  if (bytes.length === 0) throw new TomokitError('bad-input', 'this is not a safetensors file: it is empty');
  if (bytes[lengthBytes] !== '{'.charCodeAt(0)) {
    const isZip = new TextDecoder().decode(bytes.subarray(0, 4)) === 'PK\x03\x04';
    const hint = isZip ? '; if it is a PyTorch checkpoint, convert it with `tomokit model import`' : '';
    throw new TomokitError('bad-input', `this is not a safetensors file${hint}`);
  }
}

function splitHeader(bytes: Uint8Array): { header: Record<string, unknown>; body: Uint8Array } {
  checkSafetensorsStart(bytes);
  const length = Number(new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0, true));
  if (length > largestHeaderBytes) {
    throw new TomokitError(
      'too-large',
      'the header claims more than 4 MiB: the file is damaged or not safetensors',
    );
  }
  if (lengthBytes + length > bytes.length) throw cutShort();
  const text = new TextDecoder().decode(bytes.subarray(lengthBytes, lengthBytes + length));
  return {
    header: parseJson(text, 'the header') as Record<string, unknown>,
    body: bytes.subarray(lengthBytes + length),
  };
}

/** Reads any safetensors file of floats, integers or booleans. The tensors are copies. */
export function decodeSafetensors(bytes: Uint8Array): Safetensors {
  const { header, body } = splitHeader(bytes);
  const { __metadata__, ...described } = header;
  const metadata = parseSettings(metadataSchema, __metadata__ ?? {}, 'the metadata');
  const entries = Object.entries(parseSettings(entriesSchema, described, 'the header')).sort(
    ([, { data_offsets: a }], [, { data_offsets: b }]) => a[0] - b[0] || a[1] - b[1],
  );
  const tensors: Safetensors['tensors'] = {};
  // Tensors must lie end to end, which also keeps memory in proportion to the file.
  let position = 0;
  for (const [name, { dtype, shape, data_offsets: offsets }] of entries) {
    if (!isDtypeName(dtype)) {
      throw new TomokitError('unsupported', `tensor "${name}" has type ${dtype}: save it as F32`);
    }
    const end = position + elementCount(shape) * dtypes[dtype].bytes;
    if (offsets[0] !== position || offsets[1] !== end) {
      throw new TomokitError('bad-input', `the file is damaged: tensor "${name}" does not fit its place`);
    }
    if (end > body.length) throw cutShort();
    tensors[name] = { dtype, shape, data: readValues(dtypes[dtype], body.subarray(position, end)) };
    position = end;
  }
  if (position < body.length) {
    throw new TomokitError('bad-input', 'the file is damaged: it goes on after its last tensor');
  }
  return { tensors, metadata };
}

/** Writes float32 tensors and text metadata as a safetensors file. */
export function encodeSafetensors(weights: Weights, metadata: Record<string, string> = {}): Uint8Array {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let bodyLength = 0;
  for (const [name, { shape, data }] of Object.entries(weights)) {
    header[name] = { dtype: 'F32', shape, data_offsets: [bodyLength, (bodyLength += 4 * data.length)] };
  }
  const text = new TextEncoder().encode(JSON.stringify(header));
  if (text.length > largestHeaderBytes)
    throw new TomokitError('too-large', 'the metadata and the names of the weights take more than 4 MiB');
  // Spaces pad the header, so that readers that map the file find aligned numbers.
  const bodyStart = lengthBytes + Math.ceil(text.length / 8) * 8;
  const bytes = new Uint8Array(bodyStart + bodyLength).fill(' '.charCodeAt(0), lengthBytes, bodyStart);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(bodyStart - lengthBytes), true);
  bytes.set(text, lengthBytes);
  const body = new Float32Array(bytes.buffer, bodyStart);
  let position = 0;
  for (const { data } of Object.values(weights)) {
    body.set(data, position);
    position += data.length;
  }
  return bytes;
}
