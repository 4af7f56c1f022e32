import type { ModelFile, Weights } from '@tomokit/model-file';
import { type Description, describeArchitecture, weightShapes } from '@tomokit/networks';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import { type Stage, allStages, readSettings } from './settings.js';

/** A model whose weights may still be in its checkpoints. `weights` is then empty. */
export interface NnunetModel extends ModelFile {
  /** Reads the weights of one fold of a stage. */
  readonly readFold?: (stage: string, fold: string) => Promise<Weights>;
}

export function describeStage({ metadata }: ModelFile, { name }: Pick<Stage, 'name'>): Description {
  const { networks } = metadata.architecture as { networks?: Record<string, unknown> };
  return describeArchitecture(networks?.[name]);
}

export async function weightsOfFold(model: NnunetModel, { name }: Stage, fold: string): Promise<Weights> {
  if (model.readFold) return model.readFold(name, fold);
  const prefix = `${name}/${fold}/`;
  const own = Object.entries(model.weights).filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(own.map(([key, weight]) => [key.slice(prefix.length), weight]));
}

/** The number of weights of all folds and stages, without reading them. */
export function countWeights(model: NnunetModel): { tensors: number; values: number } {
  const shapes = allStages(readSettings(model)).flatMap((stage) =>
    stage.folds.flatMap(() => Object.values(weightShapes(describeStage(model, stage)))),
  );
  const values = shapes.reduce((sum, shape) => sum + shape.reduce((a, b) => a * b, 1), 0);
  return { tensors: shapes.length, values };
}

/** Leaves room for a header within the 2 GiB of a model file. */
const mostValues = 2 ** 29 - 2 ** 20;

/** Reads all of a model's weights into memory, as plain data that `writeModel` can save as one file. */
export async function importNnunet(model: NnunetModel, options: TaskOptions = {}): Promise<ModelFile> {
  const { values } = countWeights(model);
  if (values > mostValues) {
    const message = `its weights take ${(values / 2 ** 28).toFixed(1)} GiB, and a model file holds 2: choose fewer folds`;
    throw new TomokitError('too-large', message);
  }
  const folds = allStages(readSettings(model)).flatMap((stage) =>
    stage.folds.map((fold) => ({ stage, fold })),
  );
  const weights: Weights = {};
  for await (const [, { stage, fold }] of tracked(folds, 'folds', options))
    for (const [name, weight] of Object.entries(await weightsOfFold(model, stage, fold)))
      weights[`${stage.name}/${fold}/${name}`] = weight;
  return { metadata: model.metadata, weights };
}
