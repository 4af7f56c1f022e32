import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { checkRandom } from './arguments.js';
import { TomokitError } from './errors.js';

/** Gives a number in [0, 1) on each call, as `Math.random` does. */
export type Random = () => number;

/** Spreads each bit over the word, so that neighbouring seeds give unrelated streams. */
function scramble(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

/**
 * Creates a seeded random generator. Further integers select independent streams of the same seed:
 * `createRandom(seed, step)` gives a step the same numbers, whatever earlier steps drew.
 */
export function createRandom(seed = 0, ...stream: number[]): Random {
  // Every fraction below 1, as from `Math.random`, would give one and the same stream.
  if (!Number.isInteger(seed))
    throw new TomokitError('bad-argument', `a seed is a whole number, not ${JSON.stringify(seed)}`);
  const generator = xoroshiro128plus(
    [seed, ...stream].reduce((hash, n) => scramble(hash + 0x9e3779b9 + n), 0),
  );
  // The first outputs still resemble the seed.
  for (let i = 0; i < 8; i++) generator.next();
  return () => (generator.next() >>> 0) / 2 ** 32;
}

/** Draws a number uniformly from [low, high). */
export function drawUniform(random: Random, low: number, high: number): number {
  checkRandom(random);
  return low + (high - low) * random();
}

/** Draws an integer uniformly from 0 to `count` − 1. */
export function drawIndex(random: Random, count: number): number {
  checkRandom(random);
  return Math.floor(random() * count);
}

/** Draws from the normal distribution with mean 0 and standard deviation 1. */
export function drawNormal(random: Random): number {
  checkRandom(random);
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Shuffles in place, and returns the same list. */
export function shuffle<List extends { length: number; [index: number]: unknown }>(
  random: Random,
  list: List,
): List {
  for (let i = list.length - 1; i > 0; i--) {
    const j = drawIndex(random, i + 1);
    [list[i], list[j]] = [list[j], list[i]];
  }
  return list;
}
