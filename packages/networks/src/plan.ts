import { TomokitError, isTomokitError } from '@tomokit/volume';
import type { Description } from './description.js';
import { foldBatchNorm, skipCancelledBias } from './rewrites/batch-norm.js';
import { cropOutputs } from './rewrites/crop.js';
import { fuse } from './rewrites/fuse.js';
import { mergeJoin, mergingPays } from './rewrites/merged-join.js';
import { type Region, regionOf } from './rewrites/region.js';
import { type Rewrite, applyRewrite } from './rewrites/rewrite.js';
import {
  type Value,
  type Zyx,
  channelsOf,
  given,
  inOrder,
  isVolume,
  operandsOf,
  sidesOf,
  substitute,
  zyx,
} from './value.js';
import { isWeight } from './weights.js';

/** How to run a network. */
export interface RunOptions {
  /** Batch norm uses the batch's statistics and updates the running ones, and gradients reach every weight. */
  readonly training?: boolean;
  /** Voxels to leave off the faces of each output. Where the layers allow, they are not computed. Default 0. */
  readonly marginVoxels?: number | Zyx;
}

/** The steps that compute some outputs from inputs of known shapes. */
export interface Plan {
  /** In the order of the shapes that it was made for. */
  readonly inputs: readonly Value[];
  /** Weights, and in prediction also what is derived from them alone. */
  readonly constants: readonly Value[];
  readonly steps: readonly Step[];
  readonly outputs: readonly Value[];
}

export interface Step {
  readonly value: Value;
  /** The results of earlier steps that it is the last to read. */
  readonly frees: readonly Value[];
}

export type Shapes = Readonly<Record<string, readonly number[]>>;

/** The steps from the leaves to `outputs`. */
export function schedule(outputs: readonly Value[], isLeaf: (value: Value) => boolean): Step[] {
  const needed = new Set(outputs);
  const isLast = (operand: Value): boolean =>
    !isLeaf(operand) && !needed.has(operand) && !!needed.add(operand);
  return inOrder(outputs, isLeaf)
    .filter((value) => !isLeaf(value))
    .reverse()
    .map((value) => ({ value, frees: operandsOf(value).filter(isLast) }))
    .reverse();
}

const optimised = [
  new WeakMap<Description, Description['values']>(),
  new WeakMap<Description, Description['values']>(),
];

/** A description's values after the rewrites that need no shapes. They are cached, to keep their identity. */
export function optimise(description: Description, training = false): Description['values'] {
  const [{ values, rewrites = [] }, known] = [description, optimised[Number(training)]];
  if (!known.has(description)) {
    const all: Rewrite[] = training ? [skipCancelledBias, fuse] : [foldBatchNorm, fuse, mergeJoin];
    const rewritten = [...all, ...rewrites].reduce(applyRewrite, Object.values(values));
    known.set(description, Object.fromEntries(Object.keys(values).map((name, i) => [name, rewritten[i]])));
  }
  return known.get(description)!;
}

export function valueNamed(values: Description['values'], name: string): Value {
  if (Object.hasOwn(values, name)) return values[name];
  throw new TomokitError(
    'bad-argument',
    `the network has no "${name}", but ${Object.keys(values).join(', ')}`,
  );
}

function inputLike(value: Value, name: string, shape: readonly number[]): Value {
  const fits = shape.length === value.shape.length && shape.at(-1) === channelsOf(value);
  if (fits && shape.every((side) => Number.isInteger(side) && side > 0))
    return given(shape, value.layer.plain);
  const axes = `${isVolume(value) ? 'batch, z, y, x' : 'one or more points'}, ${channelsOf(value)}`;
  throw new TomokitError(
    'bad-argument',
    `the network takes [${axes}] as its ${name}, not [${shape.join(', ')}]`,
  );
}

function keptOf(output: Value, marginVoxels: number | Zyx): Region {
  const [margins, sides] = [zyx(marginVoxels, 'marginVoxels', 0), sidesOf(output)];
  if (!isVolume(output)) return regionOf(output);
  if (sides.every((side, axis) => 2 * margins[axis] < side))
    return sides.map((side, axis) => [margins[axis], side - margins[axis]]);
  const rule = `under half of each side (${sides.join('×')})`;
  throw new TomokitError('bad-argument', `marginVoxels must be ${rule}, not ${String(marginVoxels)}`);
}

/** The inputs with their shapes, and the outputs that follow from them. */
export function withShapes(
  { values, inputs: roots, multiple }: Description,
  shapes: Shapes,
  names: readonly string[],
): Pick<Plan, 'inputs' | 'outputs'> {
  const fed = new Map(
    Object.entries(shapes).map(([name, shape]) => [
      valueNamed(values, name),
      inputLike(values[name], name, shape),
    ]),
  );
  const wanted = names.map((name) => valueNamed(values, name));
  const needed = inOrder(wanted, (value) => fed.has(value));
  const missing = roots.find((name) => !fed.has(values[name]) && needed.includes(values[name]));
  if (missing)
    throw new TomokitError('bad-argument', `the network needs its ${missing} for ${names.join(', ')}`);
  try {
    return { inputs: [...fed.values()], outputs: substitute(wanted, fed) };
  } catch (cause) {
    if (!isTomokitError(cause)) throw cause;
    const sizes = Object.entries(shapes).map(([name, shape]) => `${name} of [${shape.join(', ')}]`);
    const rule = `sides along z, y and x must be multiples of ${multiple.join('×')}`;
    throw new TomokitError('bad-argument', `the network cannot take ${sizes.join(' and ')}: ${rule}`, {
      cause,
    });
  }
}

export function planRun(
  description: Description,
  shapes: Shapes,
  names: readonly string[],
  options: RunOptions,
): Plan {
  const { training = false, marginVoxels = 0 } = options;
  const { inputs, outputs: whole } = withShapes(
    { ...description, values: optimise(description, training) },
    shapes,
    names,
  );
  const merged = training
    ? applyRewrite(whole, (value, inner) => mergeJoin(value, inner, mergingPays))
    : whole;
  const outputs =
    training && marginVoxels === 0
      ? merged
      : cropOutputs(
          merged,
          merged.map((output) => keptOf(output, marginVoxels)),
        );

  const fixed = new Set<Value>();
  for (const value of inOrder(outputs)) {
    const isDerived = !training && !inputs.includes(value) && operandsOf(value).every((x) => fixed.has(x));
    if (isWeight(value) || isDerived) fixed.add(value);
  }
  const steps = schedule(outputs, (value) => fixed.has(value) || inputs.includes(value));
  const constants = [...new Set(steps.flatMap(({ value }) => operandsOf(value).filter((x) => fixed.has(x))))];
  return { inputs, constants, steps, outputs };
}
