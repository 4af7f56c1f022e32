import { FLOAT_BYTES, Int, type IntLike, lanesFor, loop, roundUp, when, withLanes } from '@tomokit/wasm-emit';

export interface Parts {
  readonly size: number;
  readonly count: number;
}

/** Splits `length` into equal parts of at most `most`, each a multiple of `unit`. */
export function evenParts(length: number, most: number, unit: number): Parts {
  const size = roundUp(length / Math.ceil(length / Math.max(most, unit)), unit);
  return { size, count: Math.ceil(length / size) };
}

/** Where part `index` starts, and its length: the last may be short. */
export function part(index: Int, size: IntLike, total: IntLike): { first: Int; length: Int } {
  const first = index.mul(size);
  return { first, length: Int.of(total).sub(first).min(size) };
}

/** Channels that are unrolled together: one cache line. */
export const GROUP_CHANNELS = 16;

/** The floats that a row of `channels` takes when its groups are stored as whole vectors. */
export function paddedChannels(channels: number, mostLanes: number): number {
  const tail = channels % GROUP_CHANNELS;
  return channels - tail + roundUp(tail, lanesFor(tail, mostLanes));
}

/**
 * Emits `body` for each group of `count` channels. These are a range of `total` channels that starts on a
 * group boundary, so only the last can be short. `offset` is in bytes. Vectors narrow to fit a group.
 */
export function inChannelGroups(
  count: IntLike,
  total: number,
  body: (offset: Int, channels: number) => void,
): void {
  const group = (first: Int, channels: number): void =>
    withLanes(channels, () => body(first.mul(FLOAT_BYTES), channels));
  const whole = Int.of(count).and(-GROUP_CHANNELS);
  if (total >= GROUP_CHANNELS) loop(whole, (channel) => group(channel, GROUP_CHANNELS), GROUP_CHANNELS);
  if (total % GROUP_CHANNELS) when(whole.below(count), () => group(whole, total % GROUP_CHANNELS));
}
