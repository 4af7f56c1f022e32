// A model's weights for other labels and channels, which are matched by name.
import { organKey } from '@tomokit/annotations/internal';
import { type Weights, modelMembers, type ModelFile } from '@tomokit/model-file';
import { weightShapes } from '@tomokit/networks';
import { TomokitError } from '@tomokit/volume';
import { type Settings, channelNames, describeKind, outputNames, settingsOf } from './model.js';

/** A new label starts this many logits below the background, which it copies (with regions, below 0). */
const handicap = 3;

/** For each of `names`, its place among the `known` channels, or −1. */
export const sourceChannels = (known: readonly string[], names: readonly string[]): number[] =>
  names.map((name) => known.findIndex((one) => one.toLowerCase() === name.toLowerCase()));

/** The index of `name` among `known`, or −1. A left or right organ falls back to the label without a side. */
function sourceLabel(known: readonly string[], name: string): number {
  const [{ organ, side }, keys] = [organKey(name), known.map(organKey)];
  const exact = keys.findIndex((key) => key.organ === organ && key.side === side);
  return exact >= 0 ? exact : keys.findIndex((key) => key.organ === organ && !key.side);
}

/** The entries along an axis that `sources` lists, with zeros for −1. */
function gather({ shape, data }: Weights[string], axis: number, sources: readonly number[]): Weights[string] {
  const run = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  const values = Float32Array.from({ length: (data.length / shape[axis]) * sources.length }, (_, i) => {
    const row = Math.floor(i / run);
    const source = sources[row % sources.length];
    return source < 0 ? 0 : data[(Math.floor(row / sources.length) * shape[axis] + source) * run + (i % run)];
  });
  return { shape: shape.with(axis, sources.length), data: values };
}

export function adaptWeights(from: ModelFile, asked: Settings): Weights {
  const own = settingsOf(from);
  const architecture = own.description.architecture!;
  const [known, names] = [own, asked].map(({ preprocessing }) => channelNames(preprocessing));
  const [knownOutputs, outputs] = [own, asked].map(outputNames);
  const sized = { ...architecture, inputChannels: known.length, classes: knownOutputs.length };
  const shapesWith = (change: object) => weightShapes(describeKind({ ...sized, ...change }));
  const wanted = shapesWith({ inputChannels: names.length, classes: outputs.length });
  if (JSON.stringify(wanted) !== JSON.stringify(weightShapes(asked.description)))
    throw new TomokitError('bad-argument', "fine-tuning cannot change the model's architecture");

  const named = sourceChannels(known, names);
  const channels = named.some((at) => at >= 0) ? named : names.map((_, i) => (i < known.length ? i : -1));
  const isSoftmax = !own.preprocessing.regions && !asked.preprocessing.regions;
  const labels = outputs.map((name, i) => (isSoftmax && i === 0 ? 0 : sourceLabel(knownOutputs, name)));
  const sources = labels.map((at) => (isSoftmax ? Math.max(at, 0) : at));
  // The weights that depend on a count are those whose shape changes with it.
  const [moreChannels, moreClasses] = [
    { inputChannels: known.length + 1 },
    { classes: knownOutputs.length + 1 },
  ].map(shapesWith);
  const adapted = Object.entries(modelMembers(from)[0].weights).map(([name, weight]) => {
    for (const [axis, length] of weight.shape.entries()) {
      if (moreChannels[name][axis] !== length) weight = gather(weight, axis, channels);
      if (moreClasses[name][axis] === length) continue;
      weight = gather(weight, axis, sources);
      if (weight.shape.length === 1) labels.forEach((at, i) => (weight.data[i] -= at < 0 ? handicap : 0));
    }
    return [name, weight] as const;
  });
  return Object.fromEntries(adapted);
}
