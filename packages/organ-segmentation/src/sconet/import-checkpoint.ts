import { type ModelFile, readPytorchCheckpoint } from '@tomokit/model-file';
import { parseSettings } from '@tomokit/model-file/internal';
import { type SconetConfig, sconetWeightsFromPytorch } from '@tomokit/sconet';
import { z } from 'zod';
import { metadataOf } from '../model.js';
import { organPresets, resolvePreset } from '../presets.js';
import { sconetMethod } from './method.js';

/** The options of `importSconetCheckpoint`. */
export interface SconetImportOptions {
  /** The latent grid that it was trained with, which a checkpoint does not state. Default 32; model B has 64. */
  readonly gridSize?: number;
  /** The name of each class, from the background. Default: AbdomenCT-1K's. */
  readonly labels?: readonly string[];
}

const tensorSchema = z.object({ shape: z.array(z.int()), data: z.instanceof(Float32Array) });
const checkpointSchema = z.object({
  model: z.record(
    z.string().max(1024),
    tensorSchema,
    'expected the weights that SCONet\'s train.py saves under "model"',
  ),
  it: z.number().optional().catch(undefined),
});

/** Turns a checkpoint of the authors' PyTorch code into a model with the `paper` preprocessing. */
export function importSconetCheckpoint(bytes: Uint8Array, options: SconetImportOptions = {}): ModelFile {
  const { paper } = organPresets;
  const { gridSize = paper.architecture.gridSize, labels } = options;
  const preset = resolvePreset({
    preset: { ...paper, architecture: { ...paper.architecture, gridSize } },
    labels,
  });
  const saved = Object(readPytorchCheckpoint(bytes)) as Record<string, unknown>;
  const { model, it } = parseSettings(
    checkpointSchema,
    { model: saved.model, it: saved.it },
    'the SCONet checkpoint',
  );
  const card = { origin: 'imported from a SCONet checkpoint', ...(it !== undefined && { steps: it }) };
  const metadata = metadataOf(sconetMethod.parts, preset, card);
  return { metadata, weights: sconetWeightsFromPytorch(model, metadata.architecture as SconetConfig) };
}
