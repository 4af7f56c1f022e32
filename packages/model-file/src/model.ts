import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { z } from 'zod';
import { checksumOf } from './checksum.js';
import { decodeSafetensors, encodeSafetensors } from './safetensors.js';
import { parseJson, parseSettings } from './settings.js';
import { type Weights, checkValues } from './weights.js';

/** Everything but the weights that prediction needs. All of it must survive JSON. */
export interface ModelMetadata {
  /** What the model is for: `aneurysm` or `organs` in tomokit's own pipelines. */
  readonly task: string;
  /** The network's settings. Its own package reads them. */
  readonly architecture: object;
  /** How a scan becomes the network's input. The pipeline reads it. */
  readonly preprocessing: object;
  /** The name of each label value, from 0, the background. */
  readonly labels: readonly string[];
  /** The probability threshold for a foreground voxel. */
  readonly threshold?: number;
  /** The model card: where the model came from and what it is fit for. */
  readonly card: object;
  /** Of an ensemble only: how many networks it holds. `modelMembers` gives them. */
  readonly members?: number;
}

/** A model as plain data: what one `.safetensors` file holds. */
export interface ModelFile {
  readonly metadata: ModelMetadata;
  readonly weights: Weights;
}

/** Refuses what has no metadata and weights, such as a model's path or bytes. */
export function checkModel(model: ModelFile, name = 'the model'): void {
  if (model?.metadata?.card && model.weights) return;
  throw wrongArgument(model, name, 'an object with metadata and weights', {
    path: 'read it with readModel or loadModel',
    array: "if it holds a file's bytes, use decodeModel",
  });
}

/** The newest format version that `decodeModel` reads. Single networks are still written as version 1. */
export const modelFormatVersion = 2;

const section = z.record(z.string(), z.unknown());
const metadataSchema = z.object({
  task: z.string().min(1).max(100),
  architecture: section,
  preprocessing: section,
  labels: z.array(z.string()),
  threshold: z.number().min(0).max(1).optional(),
  card: section,
  members: z.int().min(2).max(1000).optional(),
});
const jsonKeys = ['architecture', 'preprocessing', 'labels', 'threshold', 'card', 'members'] as const;

/** The metadata as a file holds it: all but the task is JSON. */
export function metadataTexts(metadata: ModelMetadata): Record<string, string> {
  parseSettings(metadataSchema, metadata, "the model's metadata");
  const texts: Record<string, string> = { task: metadata.task };
  for (const key of jsonKeys) if (metadata[key] !== undefined) texts[key] = JSON.stringify(metadata[key]);
  return texts;
}

/** The weights' checksum, taken in name order, since other tools may reorder a file's tensors. */
function checksumText(weights: Weights): string {
  const arrays = Object.keys(weights)
    .sort()
    .map((name) => new Float32Array(weights[name].data));
  return (checksumOf(arrays) >>> 0).toString(16).padStart(8, '0');
}

/** The models that were read from files without a checksum. */
const unchecked = new WeakSet<ModelFile>();

function encode(model: ModelFile, hasChecksum: boolean): Uint8Array {
  checkModel(model);
  const { metadata, weights } = model;
  const texts = metadataTexts(metadata);
  checkValues(weights);
  const version = metadata.members === undefined ? 1 : modelFormatVersion;
  return encodeSafetensors(weights, {
    tomokit_format: String(version),
    ...texts,
    ...(hasChecksum && { crc32c: checksumText(weights) }),
  });
}

/** A model as the bytes of a `.safetensors` file. Refuses one that `decodeModel` would refuse. */
export function encodeModel(model: ModelFile): Uint8Array {
  return encode(model, true);
}

/** A model's bytes as it was read or would be saved. Results identify the model by their hash. */
export const storedBytes = (model: ModelFile): Uint8Array => encode(model, !unchecked.has(model));

function checkVersion(version: string | undefined): void {
  if (version === '1' || version === String(modelFormatVersion)) return;
  if (Number(version) > modelFormatVersion) {
    throw new TomokitError(
      'unsupported',
      `the model has format version ${Number(version)}, and this tomokit reads up to ${modelFormatVersion}: update tomokit`,
    );
  }
  throw new TomokitError(
    'bad-input',
    'this safetensors file is not a tomokit model: it has no valid format version',
  );
}

/** Reads the bytes of a model file, and checks its version, metadata, values and checksum, if it has one. */
export function decodeModel(bytes: Uint8Array): ModelFile {
  const { tensors, metadata: texts } = decodeSafetensors(bytes);
  checkVersion(texts.tomokit_format);
  const stored: Record<string, unknown> = { task: texts.task };
  for (const key of jsonKeys) if (key in texts) stored[key] = parseJson(texts[key], `the model's ${key}`);
  const metadata = parseSettings(metadataSchema, stored, "the model's metadata");
  const weights: Weights = {};
  for (const [name, { dtype, shape, data }] of Object.entries(tensors)) {
    if (!(data instanceof Float32Array)) {
      throw new TomokitError('unsupported', `weight "${name}" has type ${dtype}: save it as F32`);
    }
    weights[name] = { shape, data };
  }
  if (texts.crc32c !== undefined && texts.crc32c !== checksumText(weights)) {
    throw new TomokitError(
      'bad-input',
      'the file is damaged, as its tensors do not match its checksum: copy or download it again. If you changed them yourself, remove crc32c from its metadata',
    );
  }
  checkValues(weights);
  const model = { metadata, weights };
  if (texts.crc32c === undefined) unchecked.add(model);
  return model;
}
