import type { Weights } from '@tomokit/model-file';
import { type Random, TomokitError } from '@tomokit/volume';
import { checkRandom, wrongArgument } from '@tomokit/volume/internal';
import { cropLike, padToMultiple } from './layers/resizing.js';
import type { Rewrite } from './rewrites/rewrite.js';
import {
  type Holding,
  type Value,
  type Zyx,
  apply,
  channelsOf,
  given,
  inOrder,
  isVolume,
  sidesOf,
  sizeOf,
  substitute,
} from './value.js';
import {
  type Initialiser,
  type Role,
  type WeightSpec,
  type WeightValue,
  isStatistic,
  isWeight,
  pytorchUniform,
  weightLayer,
} from './weights.js';

/** Plain data that names a kind of network and gives its size: what a model file holds. */
export interface Architecture {
  readonly kind: string;
}

/** What a description may have besides its layers. */
export interface DescriptionOptions {
  readonly architecture?: Architecture;
  /** Default `pytorchUniform`. */
  readonly init?: Initialiser;
  /** The suffix of a weight's name, by its role. Default: the role itself, as in `name.filter`. */
  readonly suffixes?: Partial<Record<Role, string>>;
  /** Weights are listed and drawn by rising rank, and within a rank as `forward` asks for them. */
  readonly rank?: (name: string) => number;
  /** Accepts any size: inputs are zero-padded at their far faces, and full-size outputs are cropped back. */
  readonly pads?: boolean;
  /** Further graph optimisations for this network, applied after the built-in ones. */
  readonly rewrites?: readonly Rewrite[];
  /** For `weightsFromPytorch`: the keys of a state dict to pass over. */
  readonly unusedKeys?: RegExp;
}

/** A network's graph of layers and the shapes of its weights, without their values. It needs no backend. */
export interface Description extends DescriptionOptions {
  /** The names of the network's inputs, which are keys of `values`. */
  readonly inputs: readonly string[];
  /** The inputs, and what `forward` gave. */
  readonly values: Readonly<Record<string, Value>>;
  readonly weights: readonly WeightSpec[];
  /** The input's sides along z, y and x must be multiples of these, unless `pads` is set. */
  readonly multiple: Zyx;
}

/** An input's number of channels: for a volume, or as `{ points }` for points in a `Float32Array`. */
export type Input = number | { readonly points: number };

/** What `forward` gets for its inputs. */
export type InputValues<Inputs> = {
  [Name in keyof Inputs]: Inputs[Name] extends number ? Value : Holding<Float32Array>;
};

/** Every usual product of strides divides this. */
const probeSide = 2 ** 24 * 3 ** 6 * 5 ** 3 * 7 ** 2;

/** `outputs` with the shapes that they have when every side of the input volumes is `probeSide`. */
function probe(volumes: readonly Value[], outputs: readonly Value[]): Value[] {
  const sides = [probeSide, probeSide, probeSide];
  return substitute(outputs, new Map(volumes.map((x) => [x, given([1, ...sides, channelsOf(x)])])));
}

function findMultiple(probed: readonly Value[]): Zyx {
  const sides = inOrder(probed)
    .filter((value) => isVolume(value) && !isWeight(value))
    .map(sidesOf);
  const along = (axis: number): number => Math.max(1, ...sides.map((each) => probeSide / each[axis]));
  return [along(0), along(1), along(2)];
}

/** Maps each weight of `outputs` to a copy with its full name. Layers of the same name share weights. */
function nameWeights(outputs: readonly Value[], { suffixes }: DescriptionOptions): Map<Value, WeightValue> {
  const byName = new Map<string, WeightValue>();
  const weights = inOrder(outputs).filter(isWeight);
  weights.sort((a, b) => a.settings.serial - b.settings.serial);
  return new Map(
    weights.map((value) => {
      const { role, shape } = value.settings;
      const name = `${value.settings.name}.${suffixes?.[role] ?? role}`;
      const named = byName.get(name) ?? apply(weightLayer, {}, { ...value.settings, name });
      if (named.settings.role !== role || named.shape.join() !== shape.join())
        throw new TomokitError('bad-argument', `two layers have different weights named "${name}"`);
      byName.set(name, named);
      return [value, named];
    }),
  );
}

/**
 * Describes a network by calling `forward`, which joins layers and computes nothing. It gives the logits, or
 * any values by name. Running, initial weights, ONNX and costs are all derived from the result.
 */
export function describeNetwork<Inputs extends Record<string, Input>>(
  inputs: Inputs,
  forward: (inputs: InputValues<Inputs>) => Value | Record<string, Value>,
  options: DescriptionOptions = {},
): Description {
  if (typeof forward !== 'function') throw wrongArgument(forward, 'forward', 'a function of the inputs');
  const starts = Object.entries(inputs).map(([name, input]) => {
    const channels = typeof input === 'number' ? input : input?.points;
    if (!(Number.isInteger(channels) && channels > 0))
      throw wrongArgument(input, name, 'a number of channels');
    return [
      name,
      typeof input === 'number' ? given([NaN, NaN, NaN, NaN, channels]) : given([NaN, channels], true),
    ] as const;
  });
  const result = forward(Object.fromEntries(starts) as InputValues<Inputs>);
  if (!result) throw wrongArgument(result, 'what forward gives', 'the logits, or values by name');
  const ends = Object.entries(
    Array.isArray(result.shape) ? { logits: result as Value } : (result as Record<string, Value>),
  );
  const traced = ends.map(([, value]) => value);

  const volumes = starts.map(([, value]) => value).filter(isVolume);
  const probed = probe(volumes, traced);
  const multiple = findMultiple(volumes.length > 0 ? probed : []);
  const named = nameWeights(traced, options);
  const padded = options.pads ? volumes.map((x) => [x, padToMultiple(x, multiple)] as const) : [];
  const outputs = substitute(traced, new Map<Value, Value>([...named, ...padded])).map((value, i) =>
    options.pads && sidesOf(probed[i]).every((side) => side === probeSide)
      ? cropLike(value, volumes[0])
      : value,
  );
  const { rank = () => 0 } = options;
  return {
    ...options,
    inputs: Object.keys(inputs),
    values: Object.fromEntries([...starts, ...ends.map(([name], i) => [name, outputs[i]] as const)]),
    weights: [...new Set(named.values())]
      .map(({ settings }) => settings)
      .sort((a, b) => rank(a.name) - rank(b.name)),
    multiple,
  };
}

export function checkDescription(description: Description): Description {
  if (description?.values && description.weights) return description;
  throw wrongArgument(description, 'the description', 'what describeNetwork gives');
}

/** The shape of each weight by name. Matrices are [in, out], and filters [z, y, x, in, out]. */
export const weightShapes = (description: Description): Record<string, number[]> =>
  Object.fromEntries(checkDescription(description).weights.map(({ name, shape }) => [name, [...shape]]));

/** Counts the learnable parameters: all weights but batch norm's running statistics. */
export const countParameters = (description: Description): number =>
  checkDescription(description).weights.reduce(
    (count, spec) => count + (isStatistic(spec) ? 0 : sizeOf(spec.shape)),
    0,
  );

/** Fresh weights, which depend only on the description and the generator. */
export function initWeights(description: Description, random: Random): Weights {
  const { weights, init = pytorchUniform } = checkDescription(description);
  checkRandom(random);
  const entries = weights.map((spec) => {
    const data = new Float32Array(sizeOf(spec.shape));
    const start = init(spec) ?? Number(spec.role === 'scale' || spec.role === 'variance');
    if (typeof start === 'number') data.fill(start);
    else for (let i = 0; i < data.length; i++) data[i] = start(random);
    return [spec.name, { shape: spec.shape.slice(), data }] as const;
  });
  return Object.fromEntries(entries);
}

/** The weight, of [features, classes], and the bias of the final `dense` layer, which gives the logits. */
export function headWeights(
  description: Description,
  weights: Weights,
): Record<'weight' | 'bias', Weights[string]> {
  const { matrix, bias } = checkDescription(description).values.logits.operands as Record<
    string,
    WeightValue | undefined
  >;
  if (!matrix || !bias)
    throw new TomokitError('unsupported', 'the network does not end in a dense layer with a bias');
  return { weight: weights[matrix.settings.name], bias: weights[bias.settings.name] };
}
