import { largestDifference } from '@tomokit/testing';
import { describe, expect, it } from 'vitest';
import {
  TomokitError,
  createRandom,
  drawNormal,
  percentiles,
  reportProgress,
  toLabelMap,
  valueRange,
  volumeOn,
} from '../src/index.js';
import { aboutFile, shuffle } from '../src/internal.js';
import { plainGrid } from './arbitraries.js';
import scipy from './fixtures/scipy.json';

const numbers = (text: string) => text.split(' ').map(Number);

describe('percentiles', () => {
  it('match NumPy', () => {
    const of = (options?) => percentiles(numbers(scipy.values), scipy.percents, options);
    expect(largestDifference(of(), numbers(scipy.percentiles))).toBeLessThan(1e-10);
    expect(largestDifference(of({ above: 0 }), numbers(scipy.positivePercentiles))).toBeLessThan(1e-10);
  });

  it.each([
    ['CT', Int16Array, (draw) => (draw < 0 ? -1024 : 3000 * draw)],
    ['bytes', Uint8Array, (draw) => 100 + 20 * draw],
    ['floats of both signs, with NaN', Float32Array, (draw) => (draw > 2 ? NaN : draw)],
    ['doubles that a float32 cannot tell apart', Float64Array, (draw) => 1e9 + draw],
    ['doubles beyond a float32', Float64Array, (draw) => draw ** 9 * 1e40],
    ['two close values', Int32Array, (draw) => 1e6 + Number(draw > 0)],
  ])('of many values equal those of a sort: %s', (_, Type, valueOf) => {
    const random = createRandom(3);
    const values = Type.from({ length: 100_003 }, () => valueOf(drawNormal(random)));
    const before = values.slice();
    const percents = [0, 0.01, 12.5, 50, 50.001, 99.99, 100];
    for (const above of [undefined, values.find((value) => value < valueRange(values)[1])]) {
      const sorted = values.filter((value) => value > (above ?? -Infinity)).sort();
      const expected = percents.map((percent) => {
        const rank = (percent / 100) * (sorted.length - 1);
        return sorted[Math.floor(rank)] + (sorted[Math.ceil(rank)] - sorted[Math.floor(rank)]) * (rank % 1);
      });
      expect(percentiles(values, percents, { above })).toEqual(expected);
    }
    expect(Buffer.from(values.buffer).equals(Buffer.from(before.buffer))).toBe(true);
  });

  it('are refused where there is no answer', () => {
    expect(() => percentiles(new Uint8Array(1e5), [50], { above: 0 })).toThrow('no values above 0');
    expect(() => percentiles([1], [101])).toThrow('from 0 to 100');
  });
});

it('valueRange sees the last value, and passes over NaN', () => {
  const values = new Float32Array(10_000).fill(2);
  values.set([NaN, -3]);
  values[9999] = 7;
  expect(valueRange(values)).toEqual([-3, 7]);
});

describe('toLabelMap', () => {
  const labelsOf = (...values) =>
    toLabelMap(volumeOn(plainGrid([values.length, 1, 1]), Float64Array.from(values))).data;

  it('takes the narrowest type that holds the labels', () => {
    expect(labelsOf(0, 0.99999994, 255)).toEqual(Uint8Array.of(0, 1, 255));
    expect(labelsOf(0, 255.9999)).toEqual(Uint16Array.of(0, 256));
    expect(labelsOf(0, 65_536)).toEqual(Int32Array.of(0, 65_536));
  });

  it.each([0.5, 1.01, -1, NaN, Infinity, 2 ** 32])('refuses %d', (value) => {
    expect(() => labelsOf(1, value)).toThrow('labels are whole numbers');
  });
});

it('random streams repeat with their seed, differ otherwise, and have the right moments', () => {
  const draws = (...seed) => Array.from({ length: 20_000 }, createRandom(...seed));
  expect(draws(1, 2)).toEqual(draws(1, 2));
  expect(new Set([draws(1, 2)[0], draws(2, 1)[0], draws(1)[0], draws(2)[0]]).size).toBe(4);
  const random = createRandom(5);
  const normals = Array.from({ length: 20_000 }, () => drawNormal(random));
  expect(normals.reduce((sum, value) => sum + value) / 20_000).toBeCloseTo(0, 1);
  expect(normals.reduce((sum, value) => sum + value ** 2, 0) / 20_000).toBeCloseTo(1, 1);
  expect(new Set(Array.from({ length: 100 }, () => shuffle(random, [1, 2, 3]).join())).size).toBe(6);
});

it('an error names the innermost file, once', async () => {
  const failing = () => Promise.reject(new TomokitError('bad-input', 'broken'));
  await expect(aboutFile('outer', () => aboutFile('inner', failing))).rejects.toMatchObject({
    code: 'bad-input',
    file: 'inner',
    message: 'inner: broken',
  });
});

it('reporting progress lets a timer cancel the task', async () => {
  const controller = new AbortController();
  setTimeout(() => controller.abort());
  await expect(reportProgress(controller, { stage: 'work', done: 0, total: 1 })).rejects.toThrow('aborted');
});
