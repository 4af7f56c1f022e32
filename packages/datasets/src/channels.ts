// Which of a case's channels serves the pipelines that take only one.
import { type Finding, TomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { Case } from './dataset.js';

const suitsPipelines = (name: string): boolean => /^(CT|TOF|MRA)/i.test(name);

/** The channel that is a case's `image`. */
export const mainChannel = (names: readonly string[]): number => Math.max(0, names.findIndex(suitsPipelines));

const severalIn = (cases: readonly Case[]): readonly string[] | undefined =>
  cases.find(({ channelNames = [] }) => channelNames.length > 1)?.channelNames;

/** Says which channels are left out when only `image` is read. */
export function unusedChannels(cases: readonly Case[]): Finding[] {
  const names = severalIn(cases);
  if (!names) return [];
  const message = `of the channels ${names.join(', ')}, only ${names[mainChannel(names)]} is used; \`tomokit train segmentation\` learns from them all`;
  return [warning('channels', message)];
}

/** The same for training, which does not guess the channel to learn from. */
export function checkOneChannel(cases: readonly Case[]): Finding[] {
  const names = severalIn(cases);
  if (!names || names.some(suitsPipelines)) return unusedChannels(cases);
  throw new TomokitError(
    'bad-input',
    `the cases have the channels ${names.join(', ')}, and this task takes one: use the task segmentation, or list one channel's files in a manifest`,
  );
}
