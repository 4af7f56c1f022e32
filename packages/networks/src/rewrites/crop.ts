// Where only part of an output is kept, the layers before it compute only what feeds that part. That goes back as far
// as a layer that needs its whole input, such as a pooling or an instance norm.
import { activateLayer } from '../layers/activation.js';
import { type ConvOperands, type ConvSettings, convLayer, denseLayer } from '../layers/convolution.js';
import { cropLayer } from '../layers/resizing.js';
import { type Value, apply, inOrder, operandsOf, rebuild, revise } from '../value.js';
import { joinLayer, joinReach } from './merged-join.js';
import { type Region, grow, paddingFor, regionOf, sidesIn } from './region.js';
import { isMadeBy } from './rewrite.js';

/** A value that holds only `region` of the value that it replaces. */
type Patch = { readonly value: Value; readonly region: Region };

const clip = (region: Region, { shape }: Value): Region =>
  region.map(([start, end], axis) => [Math.max(start, 0), Math.min(end, shape[axis + 1])]);
const halve = (region: Region): Region => region.map(([start, end]) => [start >> 1, (end + 1) >> 1]);
const unite = (a: Region, b: Region = a): Region =>
  a.map(([start, end], axis) => [Math.min(start, b[axis][0]), Math.max(end, b[axis][1])]);

const isLocalConv = (value: Value): value is Value<ConvOperands, ConvSettings> =>
  isMadeBy(value, convLayer) && !value.settings.norm && value.settings.stride.every((step) => step === 1);
const isPointwise = ({ layer, shape }: Value): boolean =>
  shape.length === 5 && (layer === denseLayer || layer === activateLayer);

/** The region of each operand that a layer reads to give `wanted`, or undefined if it needs them whole. */
function readsOf(value: Value, wanted: Region): [Value | undefined, Region][] | undefined {
  if (isLocalConv(value)) {
    const read = grow(wanted, value.settings.padding);
    return [...value.operands.x.map((x): [Value, Region] => [x, read]), [value.operands.residual, wanted]];
  }
  if (isMadeBy(value, joinLayer)) {
    const read = grow(wanted, joinReach);
    return [
      [value.operands.skip, read],
      [value.operands.coarse, halve(read)],
    ];
  }
  const { x, residual } = value.operands as Record<string, Value | undefined>;
  return isPointwise(value) || value.layer === cropLayer
    ? [
        [x, wanted],
        [residual, wanted],
      ]
    : undefined;
}

function cropTo({ value, region }: Patch, wanted: Region): Value {
  if (region.join() === wanted.join()) return value;
  const start = wanted.map(([first], axis) => first - region[axis][0]);
  return apply(cropLayer, { x: value }, { start, sides: sidesIn(wanted) });
}

/** Rebuilds a value to compute only the region `wanted`. Its layer must be one that `readsOf` handles. */
function within(value: Value, wanted: Region, patchOf: (operand: Value) => Patch): Value {
  const { x, residual } = value.operands as Record<string, Value | undefined>;
  const cropped = (operand?: Value) => operand && cropTo(patchOf(operand), wanted);
  if (isLocalConv(value)) {
    const [read, inputs] = [grow(wanted, value.settings.padding), value.operands.x.map(patchOf)];
    // Negative padding crops one input with no copy.
    const held = inputs.length === 1 ? inputs[0].region : clip(read, value);
    const operands = { x: inputs.map((input) => cropTo(input, held)), residual: cropped(residual) };
    return revise(value, operands, { padding: paddingFor(held, read) });
  }
  if (isMadeBy(value, joinLayer)) {
    const [coarse, skip] = [value.operands.coarse, value.operands.skip].map(patchOf);
    const regions = { coarse: coarse.region, skip: skip.region, wanted };
    return revise(value, { coarse: coarse.value, skip: skip.value }, { regions });
  }
  return value.layer === cropLayer
    ? cropped(x)!
    : revise(value, { x: cropped(x), residual: cropped(residual) });
}

/** Rewrites `outputs`, whose shapes must be known, to compute only the `kept` region of each. */
export function cropOutputs(outputs: readonly Value[], kept: readonly Region[]): Value[] {
  const order = inOrder(outputs);
  const wanted = new Map<Value, Region>();
  const want = (value: Value, region: Region) =>
    wanted.set(value, unite(clip(region, value), wanted.get(value)));
  outputs.forEach((output, i) => want(output, kept[i]));
  for (const value of order.toReversed()) {
    const reads = wanted.has(value) && readsOf(value, wanted.get(value)!);
    for (const [operand, region] of reads || operandsOf(value).map((x) => [x, regionOf(x)] as const))
      if (operand) want(operand, region);
  }

  const patches = new Map<Value, Patch>();
  const patchOf = (value: Value): Patch => patches.get(value)!;
  for (const value of order) {
    const region = wanted.get(value);
    const isPart = region && readsOf(value, region);
    patches.set(
      value,
      isPart
        ? { value: within(value, region, patchOf), region }
        : { value: rebuild(value, (x) => patchOf(x).value), region: regionOf(value) },
    );
  }
  return outputs.map((output, i) => cropTo(patchOf(output), kept[i]));
}
