import { largestDifference } from '@tomokit/testing';
import { connectedComponents, createRandom, distanceBetween, labelMapOn, percentiles } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import {
  createAbdomenPhantom,
  createHeadPhantom,
  drawAbdomen,
  drawHead,
  renderAbdomen,
  renderHead,
} from '../src/index.js';
import { organLabels } from '../src/abdomen-anatomy.js';
import { centreOf, centroid, mean, positionsOf, valueAt } from './shapes.js';

const stored = (parameters) => JSON.parse(JSON.stringify(parameters));

describe('createHeadPhantom', () => {
  const options = { spacingMm: [1, 1, 1], aneurysms: 2, diameterMm: [5, 7] };
  const { scan, aneurysms, arteries } = createHeadPhantom(createRandom(1), options);
  const tissue = percentiles(
    scan.data.filter((value) => value > 40),
    [50],
  )[0];

  it('has air, bright scalp, dark skull and brain, from the outside in', () => {
    const { head } = drawHead(createRandom(1), options);
    const [air, scalp, skull, brain] = [-2, 2.5, 6.5, 15].map((depthMm) =>
      mean(
        [-12, -6, 0, 6, 12].map(
          (y) => valueAt(scan, [head.radiiMm[0] - depthMm - y ** 2 / 150, y, 0]) / tissue,
        ),
      ),
    );
    expect(Math.max(air, skull)).toBeLessThan(0.3);
    expect(scalp).toBeGreaterThan(0.9);
    expect(Math.abs(brain - 1)).toBeLessThan(0.3);
  });

  it('has bright sacs where it says', () => {
    expect(aneurysms).toHaveLength(2);
    for (const aneurysm of aneurysms) {
      expect(Math.abs(distanceBetween(aneurysm.neck, aneurysm.dome) - 6)).toBeLessThanOrEqual(1);
      expect(valueAt(arteries, centreOf(aneurysm))).toBe(2);
      expect(valueAt(scan, centreOf(aneurysm))).toBeGreaterThan(2 * tissue);
    }
  });

  it('is rebuilt from its stored parameters', () => {
    expect(
      largestDifference(renderHead(stored(drawHead(createRandom(1), options))).scan.data, scan.data),
    ).toBe(0);
  });

  it('can be healthy, and of another size', () => {
    const healthy = createHeadPhantom(createRandom(2), {
      aneurysms: 0,
      fieldOfViewMm: [90, 100, 30],
      spacingMm: [1, 2, 3],
    });
    expect([healthy.scan.size, healthy.aneurysms, healthy.arteries.data.includes(2)]).toEqual([
      [90, 50, 10],
      [],
      false,
    ]);
  });

  it.each([
    { fieldOfViewMm: [40, 40, 40] },
    { aneurysms: 1.5 },
    { diameterMm: [0, 4] },
    { spacingMm: [1, -1, 1] },
  ])('refuses %j', (wrong) => {
    expect(() => createHeadPhantom(createRandom(1), wrong)).toThrow(
      expect.objectContaining({ code: 'bad-argument' }),
    );
  });
});

describe('createAbdomenPhantom', () => {
  const options = { spacingMm: [4, 4, 4] };

  it.each([1, 2, 3, 4])('has organs of human size in their RAS places (seed %d)', (seed) => {
    const { scan, labels } = createAbdomenPhantom(createRandom(seed), options);
    const organs = Object.values(organLabels).map((label) => positionsOf(labels, (value) => value === label));
    const [liver, kidneys, spleen, pancreas] = organs.map(centroid);
    expect(liver[0]).toBeGreaterThan(40);
    expect(spleen[0]).toBeLessThan(-60);
    expect(kidneys[2]).toBeLessThan(Math.min(liver[2], spleen[2]) - 40);
    expect(pancreas[1]).toBeGreaterThan(kidneys[1] + 25);
    [
      [800, 2200],
      [140, 400],
      [100, 350],
      [40, 140],
    ].forEach(([leastMl, mostMl], organ) => {
      expect(organs[organ].length * 0.064).toBeGreaterThan(leastMl);
      expect(organs[organ].length * 0.064).toBeLessThan(mostMl);
    });
    const { components } = connectedComponents(
      labelMapOn(
        labels,
        labels.data.map((label) => Number(label === organLabels.kidneys)),
      ),
    );
    expect(components.map(({ centroid: [x] }) => Math.sign(x)).sort()).toEqual([-1, 1]);
    expect(Math.abs(scan.data[0] + 1000)).toBeLessThan(70);
    expect(Math.abs(valueAt(scan, liver) - 95)).toBeLessThan(70);
    expect(centroid(positionsOf(scan, (value) => value > 330))[1]).toBeLessThan(-30);
  });

  it('is rebuilt from its stored parameters, and differs by seed', () => {
    const { scan, labels } = createAbdomenPhantom(createRandom(1), options);
    expect(
      largestDifference(renderAbdomen(stored(drawAbdomen(createRandom(1), options))).scan.data, scan.data),
    ).toBe(0);
    expect(
      largestDifference(createAbdomenPhantom(createRandom(2), options).labels.data, labels.data),
    ).toBeGreaterThan(0);
  });
});
