// Maps a case's channels to a model's inputs, or picks one for the single-channel pipelines.
import { type Finding, TomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { Case } from './dataset.js';

const suitsPipelines = (name: string): boolean => /^(CT|TOF|MRA)/i.test(name);

/** The channel that is a case's `image`. */
export const mainChannel = (names: readonly string[]): number => Math.max(0, names.findIndex(suitsPipelines));

const keyOf = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const isJustNumbered = (names: readonly string[]): boolean =>
  names.every((name) => /^(channel|image)?\d*$/.test(keyOf(name)));

/**
 * For each channel that a model `takes`, its index among the case's `own`; both lists are equally long. They
 * are matched by name. If the names differ, only numbered names, files or 4D volumes are taken in order.
 */
export function matchChannels(
  own: readonly string[],
  takes: readonly string[],
  isNumbered: boolean,
): number[] {
  const [keys, inOrder] = [own.map(keyOf), [...takes.keys()]];
  const named = takes.map((name) => keys.indexOf(keyOf(name)));
  if (takes.length === 1 || takes.every((name, i) => keyOf(name) === keys[i])) return inOrder;
  if (inOrder.every((i) => named.includes(i))) return named;
  if (isJustNumbered(own) || isJustNumbered(takes)) return inOrder;
  if (isNumbered && named.every((at, i) => at < 0 || keyOf(takes[i]) === keys[i])) return inOrder;
  throw new TomokitError(
    'bad-input',
    `the case has the channels ${own.join(', ')}, and the model takes ${takes.join(', ')}: give them the model's names, or list them in its order as a manifest's image_0, image_1 and so on`,
  );
}

const severalIn = (cases: readonly Case[]): readonly string[] | undefined =>
  cases.find(({ channelNames = [] }) => channelNames.length > 1)?.channelNames;

/** Says which channels are left out when only `image` is read. */
export function unusedChannels(cases: readonly Case[]): Finding[] {
  const names = severalIn(cases);
  if (!names) return [];
  const message = `of the channels ${names.join(', ')}, only ${names[mainChannel(names)]} is used; \`tomokit train segmentation\` learns from them all`;
  return [warning('channels', message)];
}

/** As `unusedChannels`, but throws if no channel is named CT, TOF or MRA: training must not guess. */
export function checkOneChannel(cases: readonly Case[]): Finding[] {
  const names = severalIn(cases);
  if (!names || names.some(suitsPipelines)) return unusedChannels(cases);
  throw new TomokitError(
    'bad-input',
    `the cases have the channels ${names.join(', ')}, and this task takes one: use the task segmentation, or list one channel's files in a manifest`,
  );
}
