// Loads and unloads networks. On the backend each takes five times its weights, too much for five large
// folds.
import type { Weights } from '@tomokit/model-file';
import { Network } from '@tomokit/networks';
import { hostShare } from '@tomokit/training/internal';
import { type NnunetModel, countWeights, describeStage, weightsOfFold } from '../model.js';
import type { Stage } from '../settings.js';

export interface Loader {
  /** The network of a fold. The next call may dispose it. */
  readonly networkOf: (stage: Stage, fold: string) => Promise<Network>;
  /** Whether all of a stage's folds stay on the backend. If not, they wait in arrays and take turns. */
  readonly holdsFolds: boolean;
  readonly dispose: () => void;
}

/** A model of up to `mostValues` weights stays whole on the backend. Of a larger one, only one stage is in memory. */
export function createLoader(model: NnunetModel, mostValues = 2 ** 25): Loader {
  const isSmall = countWeights(model).values <= mostValues;
  const holdsFolds = isSmall || hostShare() === 0;
  const networks = new Map<string, Network>();
  const waiting = new Map<string, Weights>();
  let current: Stage | undefined;

  function unload(): void {
    for (const network of networks.values()) network.dispose();
    networks.clear();
  }
  const dispose = () => (unload(), waiting.clear());

  async function networkOf(stage: Stage, fold: string): Promise<Network> {
    const key = `${stage.name}/${fold}`;
    if (networks.has(key)) return networks.get(key)!;
    if (!isSmall && stage !== current) dispose();
    if (!holdsFolds) unload();
    current = stage;
    const weights = waiting.get(key) ?? (await weightsOfFold(model, stage, fold));
    if (!holdsFolds && stage.folds.length > 1) waiting.set(key, weights);
    networks.set(key, new Network(describeStage(model, stage), weights));
    return networks.get(key)!;
  }
  return { networkOf, holdsFolds, dispose };
}
