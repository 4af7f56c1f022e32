/// <reference lib="esnext.disposable" preserve="true" />
import * as tf from '@tensorflow/tfjs-core';
import type { Weights } from '@tomokit/model-file';
import { checkNotDisposed, checkWeights } from '@tomokit/model-file/internal';
import { createVariables, readVariables, untaped } from '@tomokit/ops3d';
import { checkTensor } from '@tomokit/ops3d/internal';
import { TomokitError } from '@tomokit/volume';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import { type Description, weightShapes } from './description.js';
import { batchNormLayer } from './layers/norms.js';
import { type Plan, type RunOptions, type Step, optimise, planRun, schedule, valueNamed } from './plan.js';
import { isMadeBy } from './rewrites/rewrite.js';
import {
  type Computed,
  type Mode,
  type Operands,
  type Value,
  channelsOf,
  inOrder,
  mapOperands,
  operandsOf,
} from './value.js';
import { isStatistic, isWeight } from './weights.js';

/** The options of `Network`. */
export interface NetworkOptions {
  /** The fraction of batch norm's running statistics kept at each step. Default 0.99; short runs need 0.9. */
  readonly momentum?: number;
}

/** The options of `predict`. */
export type PredictOptions = Pick<RunOptions, 'marginVoxels'>;

const mostPlans = 32;

/** Adds each step's result to `held`, and frees it after its last use. */
function execute(steps: readonly Step[], held: Map<Value, unknown>, mode: Mode): void {
  for (const { value, frees } of steps) {
    const run = () =>
      value.layer.run(mapOperands(value, (x) => held.get(x)) as Computed<Operands>, value, mode);
    const result = value.layer.plain ? run() : tf.tidy(run as () => tf.Tensor);
    // A layer with nothing to do gives its operand back.
    held.set(
      value,
      operandsOf(value).some((x) => held.get(x) === result) ? tf.clone(result as tf.Tensor) : result,
    );
    for (const used of frees) if (!used.layer.plain) tf.dispose(held.get(used) as tf.Tensor);
  }
}

function isMovedIn(description: Description): (name: string) => boolean {
  const used = inOrder(Object.values(optimise(description, true))).flatMap((value) =>
    operandsOf(value).filter((x) => !isMadeBy(value, batchNormLayer) || x !== value.operands.bias),
  );
  const names = new Set(
    used.flatMap((x) => (isWeight(x) && !isStatistic(x.settings) ? [x.settings.name] : [])),
  );
  return (name) => names.has(name);
}

/**
 * The base of all networks: a description with its weights on the active backend. You dispose the tensors
 * that its methods return.
 */
export class NetworkBase {
  readonly description: Description;
  readonly #variables: Record<string, tf.Variable>;
  readonly #momentum: number;
  readonly #plans = new Map<string, Plan>();
  readonly #derived = new Map<Value, tf.TensorContainer>();
  #derivedFrom: object[] = [];
  #trainable?: tf.Variable[];

  constructor(description: Description, weights: Weights, { momentum = 0.99 }: NetworkOptions = {}) {
    if (!(momentum >= 0 && momentum <= 1))
      throw new TomokitError('bad-argument', `momentum must lie between 0 and 1, not ${momentum}`);
    checkWeights(weights, weightShapes(description));
    this.description = description;
    this.#momentum = momentum;
    this.#variables = createVariables(weights);
  }

  /** The variables to optimise: all but running statistics, and biases that a batch norm cancels. */
  get trainable(): tf.Variable[] {
    return (this.#trainable ??= Object.keys(this.#variables)
      .filter(isMovedIn(this.description))
      .map((name) => this.#variables[name]));
  }

  /** Every weight by name. */
  get variables(): Readonly<Record<string, tf.Variable>> {
    checkNotDisposed(Object.values(this.#variables), 'the network');
    return this.#variables;
  }

  /**
   * Computes the named `outputs` from the named `inputs`, running only the layers between them. A volume is
   * [batch, z, y, x, channels], and an input of points is a `Float32Array`.
   */
  run(
    inputs: Readonly<Record<string, tf.Tensor | Float32Array>>,
    outputs: readonly string[] = ['logits'],
    options: RunOptions = {},
  ): tf.Tensor[] {
    checkNotDisposed(Object.values(this.#variables), 'the network');
    checkList(outputs, 'the outputs');
    if (!inputs || inputs instanceof tf.Tensor) throw wrongArgument(inputs, 'the inputs', 'tensors by name');
    const mode = { training: !!options.training, momentum: this.#momentum };
    const plan = this.#planFor(inputs, outputs, options);
    const held = this.#constants(plan.constants, mode);
    Object.values(inputs).forEach((input, i) => held.set(plan.inputs[i], input));
    return tf.tidy(() => {
      execute(plan.steps, held, mode);
      return plan.outputs.map((output) => tf.clone(held.get(output) as tf.Tensor));
    });
  }

  /** A copy of the present weights, running statistics included. */
  async readWeights(): Promise<Weights> {
    return readVariables(this.variables);
  }

  /** Frees the weights. */
  dispose(): void {
    tf.dispose([this.#variables, ...this.#derived.values()]);
  }

  /** Lets `using` dispose it. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  #planFor(
    inputs: Readonly<Record<string, tf.Tensor | Float32Array>>,
    outputs: readonly string[],
    options: RunOptions,
  ): Plan {
    const shapes = Object.entries(inputs).map(([name, input]): [string, number[]] => {
      const value = valueNamed(this.description.values, name);
      if (value.layer.plain) {
        if (!ArrayBuffer.isView(input)) throw wrongArgument(input, `the ${name}`, 'a Float32Array');
        return [name, [input.length / channelsOf(value), channelsOf(value)]];
      }
      checkTensor(`the ${name}`, input as tf.Tensor);
      return [name, (input as tf.Tensor).shape];
    });
    const key = JSON.stringify([shapes, outputs, options.training, options.marginVoxels]);
    if (!this.#plans.has(key)) {
      if (this.#plans.size === mostPlans) this.#plans.clear();
      this.#plans.set(key, planRun(this.description, Object.fromEntries(shapes), outputs, options));
    }
    return this.#plans.get(key)!;
  }

  /** Derived weights are recomputed only after a variable changes, so a backend can cache its filters. */
  #constants(constants: readonly Value[], mode: Mode): Map<Value, unknown> {
    const held = new Map<Value, unknown>();
    for (const value of inOrder(constants))
      if (isWeight(value)) held.set(value, this.#variables[value.settings.name]);
    if (constants.every(isWeight)) return held;

    const sources = Object.values(this.#variables).map(({ dataId }) => dataId);
    if (sources.some((dataId, i) => dataId !== this.#derivedFrom[i])) {
      tf.dispose([...this.#derived.values()]);
      this.#derived.clear();
      this.#derivedFrom = sources;
    }
    const lacking = constants.filter((value) => !held.has(value) && !this.#derived.has(value));
    untaped(() => {
      execute(schedule(lacking, isWeight), held, mode);
      for (const value of lacking) {
        this.#derived.set(value, held.get(value) as tf.TensorContainer);
        tf.tensor_util.getTensorsInContainer(this.#derived.get(value)).forEach(tf.keep);
      }
    });
    return new Map([...held, ...this.#derived]);
  }
}

/** A network from one volume, of [batch, z, y, x, channels], to its logits. */
export class Network extends NetworkBase {
  /** The logits in training mode: batch norm uses the batch's statistics, and updates the running ones. */
  forward(x: tf.Tensor): tf.Tensor5D {
    return this.run({ [this.description.inputs[0]]: x }, ['logits'], { training: true })[0] as tf.Tensor5D;
  }

  /** The logits in inference mode. `marginVoxels` crops that many voxels off each face of the result. */
  predict(x: tf.Tensor, { marginVoxels }: PredictOptions = {}): tf.Tensor5D {
    return this.run({ [this.description.inputs[0]]: x }, ['logits'], { marginVoxels })[0] as tf.Tensor5D;
  }
}
