import * as tf from '@tensorflow/tfjs-core';
import { type Description, checkDescription } from './description.js';
import { type Plan, type RunOptions, type Shapes, planRun, withShapes } from './plan.js';
import { type Value, inOrder, operandsOf, sizeOf } from './value.js';
import { isWeight } from './weights.js';

/** The computation and memory that a network needs for given input shapes. Bytes are for the simd backend. */
export interface NetworkCost {
  /** Multiply-adds in one forward pass, before any layers are fused: the figure that papers report. */
  readonly multiplyAdds: number;
  readonly weightBytes: number;
  /** Memory held between predictions: the weights, and their larger forms that make prediction faster. */
  readonly residentBytes: number;
  /** Peak memory of a prediction, including `residentBytes` and the inputs. */
  readonly predictBytes: number;
  /** Peak memory of a forward and backward pass, with weights and inputs, but no loss or optimiser. */
  readonly trainBytes: number;
}

/** The options of `networkCost`. */
export interface CostOptions extends Pick<RunOptions, 'marginVoxels'> {
  /** Default: the logits. */
  readonly outputs?: readonly string[];
  /** The size of the ensemble. Each member adds its `residentBytes` to `predictBytes`. Default 1. */
  readonly members?: number;
}

const floatBytes = 4;
const numbersIn = (values: Iterable<Value>): number =>
  [...values].reduce((sum, { layer, shape }) => sum + (layer.plain ? 0 : sizeOf(shape)), 0);
const scratchOf = (value: Value, training: boolean): number => value.layer.scratch?.(value, training) ?? 0;

const preparedBy = ({ steps }: Plan): number[] =>
  steps.map(({ value }) => value.layer.prepared?.(value) ?? 0);

function peakToPredict({ steps }: Plan): number {
  let [held, peak] = [0, 0];
  for (const { value, frees } of steps) {
    held += numbersIn([value]);
    peak = Math.max(peak, held + scratchOf(value, false));
    held -= numbersIn(frees);
  }
  return peak;
}

/** The gradient tape holds a value until the backward pass reaches the first layer that saved it. */
function peakToTrain({ steps, outputs }: Plan): number {
  const unsaved = new Set(steps.map(({ value }) => value));
  const learns = new Set<Value>();
  let [held, peak] = [0, 0];
  const kept = steps.map(({ value, frees }) => {
    if (operandsOf(value).some((x) => isWeight(x) || learns.has(x))) learns.add(value);
    const saved = (value.layer.saves?.(value) ?? operandsOf(value)).filter((x) => unsaved.delete(x));
    held += numbersIn([value]) + scratchOf(value, true);
    peak = Math.max(peak, held);
    held -= numbersIn(frees.filter((x) => unsaved.has(x)));
    return numbersIn(saved) + scratchOf(value, true);
  });

  const withGradient = new Set(outputs);
  held += numbersIn(outputs.filter((x) => !unsaved.has(x)));
  for (const [i, { value }] of [...steps.entries()].reverse()) {
    if (!learns.has(value)) continue;
    const shares = operandsOf(value).filter((x) => isWeight(x) || learns.has(x));
    // A layer that saved its own result first takes the gradient through its activation.
    const gated = value.layer.saves?.(value).includes(value) ? numbersIn([value]) : 0;
    const summed = shares.filter((x) => withGradient.has(x));
    peak = Math.max(peak, held + numbersIn(shares) + Math.max(gated, numbersIn(summed)));
    held += numbersIn(shares) - numbersIn(summed) - numbersIn([value]) - kept[i];
    for (const share of shares) withGradient.add(share);
  }
  return peak;
}

/** The work and memory of a network, for the shape of each input by name. Nothing is run. */
export function networkCost(
  description: Description,
  shapes: Shapes,
  options: CostOptions = {},
): NetworkCost {
  const { outputs = ['logits'], marginVoxels, members = 1 } = options;
  const plain = withShapes(checkDescription(description), shapes, outputs);
  const predicting = planRun(description, shapes, outputs, { marginVoxels });
  const training = planRun(description, shapes, outputs, { training: true });
  const weights = tf.util.sum(description.weights.map(({ shape }) => sizeOf(shape)));
  const derived = numbersIn(predicting.constants.filter((value) => !isWeight(value)));
  const [resident, inputs] = [
    weights + derived + tf.util.sum(preparedBy(predicting)),
    numbersIn(plain.inputs),
  ];
  return {
    multiplyAdds: tf.util.sum(inOrder(plain.outputs).map((value) => value.layer.multiplyAdds?.(value) ?? 0)),
    weightBytes: floatBytes * weights,
    residentBytes: floatBytes * resident,
    predictBytes: floatBytes * (members * resident + inputs + peakToPredict(predicting)),
    trainBytes:
      floatBytes * (weights + Math.max(0, ...preparedBy(training)) + inputs + peakToTrain(training)),
  };
}
