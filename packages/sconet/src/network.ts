/// <reference lib="esnext.disposable" preserve="true" />
import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { checkNotDisposed, checkWeights } from '@tomokit/model-file/internal';
import { createVariables, readVariables } from '@tomokit/ops3d';

/** What this package's networks share: named variables on the active backend. */
export abstract class Network {
  readonly #variables: Readonly<Record<string, tf.Variable>>;

  protected constructor(weights: Weights, shapesByName: Record<string, readonly number[]>) {
    checkWeights(weights, shapesByName);
    this.#variables = createVariables(weights);
  }

  /** Every weight by name: what an optimiser moves. */
  get variables(): Readonly<Record<string, tf.Variable>> {
    checkNotDisposed(Object.values(this.#variables), 'the network');
    return this.#variables;
  }

  /** A copy of the present weights. */
  async readWeights(): Promise<Weights> {
    return readVariables(this.variables);
  }

  /** Frees the weights. */
  dispose(): void {
    tf.dispose(Object.values(this.#variables));
  }

  /** Lets `using` dispose it. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}
