import { type Random, drawIndex } from '@tomokit/volume';

/** `count` entries of a list that is not empty, with replacement. */
export function drawFrom(random: Random, list: Int32Array, count: number): Int32Array {
  const drawn = new Int32Array(count);
  for (let i = 0; i < count; i++) drawn[i] = list[drawIndex(random, list.length)];
  return drawn;
}

/** At most `count` entries, without replacement and in their order. */
export function drawSubset(random: Random, list: Int32Array, count: number): Int32Array {
  const kept = new Int32Array(Math.min(count, list.length));
  for (let i = 0, n = 0; n < kept.length; i++) {
    if (drawIndex(random, list.length - i) < kept.length - n) kept[n++] = list[i];
  }
  return kept;
}
