import { largestDifference } from '@tomokit/testing';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  connectedComponents,
  createRandom,
  labelMapOn,
  squaredDistanceTransform,
  voxelCount,
} from '../src/index.js';
import { indexOf, plainGrid, runs, sizes } from './arbitraries.js';
import scipy from './fixtures/scipy.json';

const numbers = (text: string) => text.split(' ').map(Number);
const mask = labelMapOn(plainGrid(scipy.size, scipy.spacing), Uint8Array.from(scipy.mask, Number));
const masks = fc
  .tuple(fc.noBias(sizes(9)), fc.constantFrom(0.03, 0.1, 0.2, 0.6), fc.nat())
  .map(([size, share, seed]) => {
    const random = createRandom(seed);
    const data = new Uint8Array(voxelCount({ size })).map((_, i) => (random() < share ? 1 + (i % 3) : 0));
    return labelMapOn(plainGrid(size), data);
  });
const filled = ({ data, size }) => [...data.keys()].filter((i) => data[i]).map((i) => [i, indexOf(i, size)]);

describe('connectedComponents', () => {
  it('gives the ids and centroids that SciPy gives', () => {
    const { ids, components } = connectedComponents(mask);
    const expected = Int32Array.from(scipy.ids, (digit) => parseInt(digit, 36));
    expect(Int32Array.from(ids.data)).toEqual(expected);
    expect(components.map(({ voxels }) => voxels)).toEqual(
      components.map(({ id }) => expected.filter((other) => other === id).length),
    );
    const centroids = numbers(scipy.centroids);
    expect(
      largestDifference(
        components.flatMap(({ centroidVoxel }) => centroidVoxel),
        centroids,
      ),
    ).toBeLessThan(1e-9);
    const inWorld = centroids.map((index, i) => index * scipy.spacing[i % 3]);
    expect(
      largestDifference(
        components.flatMap(({ centroid }) => centroid),
        inWorld,
      ),
    ).toBeLessThan(1e-9);
  });

  it.each([255, 256, 65_536])('numbers %i components without wrapping round', (count) => {
    const data = new Uint8Array(2 * count).map((_, i) => i % 2);
    expect(
      connectedComponents(labelMapOn(plainGrid([2 * count, 1, 1], [1, 1, 1]), data)).ids.data.at(-1),
    ).toBe(count);
  });

  it('agrees with a flood fill', () => {
    fc.assert(
      fc.property(masks, (mask) => {
        const voxels = filled(mask);
        const expected = new Int32Array(mask.data.length);
        let count = 0;
        const flood = ([i, at]) => {
          expected[i] = count;
          for (const other of voxels)
            if (!expected[other[0]] && other[1].every((index, axis) => Math.abs(index - at[axis]) <= 1))
              flood(other);
        };
        for (const voxel of voxels) {
          if (expected[voxel[0]]) continue;
          count++;
          flood(voxel);
        }
        const { ids, components } = connectedComponents(mask);
        expect([Int32Array.from(ids.data), components.length]).toEqual([expected, count]);
      }),
      { ...runs, numRuns: 150 },
    );
  });

  it('indexes past the whole numbers of a float32', () => {
    const data = new Uint8Array(257 ** 3);
    data[data.length - 2] = 1;
    const [found] = connectedComponents(labelMapOn(plainGrid([257, 257, 257]), data)).components;
    expect(found).toMatchObject({ voxels: 1, centroidVoxel: [255, 256, 256] });
  });
});

describe('squaredDistanceTransform', () => {
  it('matches SciPy with unequal spacings', () => {
    const distances = squaredDistanceTransform(mask.data, scipy.size, scipy.spacing);
    expect(largestDifference(distances, numbers(scipy.squaredDistances))).toBeLessThan(1e-9);
  });

  it('equals the least distance over all pairs, and Infinity for an empty mask', () => {
    expect([...squaredDistanceTransform(new Uint8Array(4), [1, 2, 2], [1, 1, 1])]).toEqual(
      Array(4).fill(Infinity),
    );
    fc.assert(
      fc.property(masks, sizes(8), (mask, quarters) => {
        const spacing = quarters.map((count) => count / 4);
        const voxels = filled(mask);
        const expected = Float64Array.from(mask.data, (_, i) => {
          const from = indexOf(i, mask.size);
          const to = ([, at]) =>
            at.reduce((sum, index, axis) => sum + ((index - from[axis]) * spacing[axis]) ** 2, 0);
          return Math.min(...voxels.map(to));
        });
        expect(squaredDistanceTransform(mask.data, mask.size, spacing)).toEqual(expected);
      }),
      runs,
    );
  });
});
