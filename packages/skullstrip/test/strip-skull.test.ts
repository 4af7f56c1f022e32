import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { createHeadPhantom, renderArteries } from '@tomokit/phantoms';
import { largestDifference } from '@tomokit/testing';
import { useTestBackend } from '@tomokit/testing/backends';
import { createRandom, cropVolume, reorientLike, volumeOn } from '@tomokit/volume';
import { readVolume } from '@tomokit/volume-io/node';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { stripSkull } from '../src/index.js';
import { keptShare, outerShell, scanOf } from './measures.js';

beforeAll(() => useTestBackend());

/** Signal at a depth below the skin: scalp, bone, brain. */
const layers = (depthMm) => (depthMm < 0 ? 3 : depthMm < 5 ? 140 : depthMm < 11 ? 10 : 80);

/** A slab of a cylindrical head of radius 50 mm. */
function cylinder(spacing = [1, 1, 2]) {
  const size = [120, 120, 12].map((mm, axis) => Math.round(mm / spacing[axis]));
  return scanOf(size, spacing, (x, y) => layers(50 - Math.hypot(x * spacing[0] - 60, y * spacing[1] - 60)));
}

const phantom = createHeadPhantom(createRandom(1), { spacingMm: [1, 1, 1] });

describe('the paper preset', () => {
  it('gives the mask that SciPy gives', async () => {
    const [head, expected] = await Promise.all(
      ['head', 'paper-mask'].map((name) =>
        readVolume(join(import.meta.dirname, 'fixtures', `${name}.nii.gz`)),
      ),
    );
    const { mask, cut } = await stripSkull(head, { preset: 'paper', assumeSkull: true });
    expect(cut).toBe(true);
    expect(largestDifference(mask.data, expected.data)).toBe(0);
    for (const looser of [{ percentile: 60 }, { erosions: 15 }]) {
      const wider = (await stripSkull(head, { preset: 'paper', assumeSkull: true, ...looser })).mask.data;
      expect(largestDifference(wider, mask.data)).toBe(1);
      expect(wider.every((kept, i) => kept >= mask.data[i])).toBe(true);
    }
  });
});

describe('the default preset', () => {
  it.each([
    [[0.5, 0.5, 0.6], 14],
    [[1, 1, 2], 14],
    [[1.5, 0.8, 4], 14],
    [[1, 1, 2], 25],
  ])('erodes in millimetres at a spacing of %j and a depth of %d', async (spacing, depthMm) => {
    const { keptMl } = await stripSkull(cylinder(spacing), { depthMm });
    const radiusMm = Math.sqrt((keptMl * 1000) / 12 / Math.PI);
    // The outer marks lie about 2 mm outside the skin.
    expect(Math.abs(radiusMm - (52 - depthMm))).toBeLessThan(1.2);
  });

  it("keeps the scan's values and type inside the mask, and changes no input", async () => {
    const before = phantom.scan.data.slice();
    const tensors = tf.memory().numTensors;
    const { stripped, mask, keptMl, findings } = await stripSkull(phantom.scan);
    expect(tf.memory().numTensors).toBe(tensors);
    expect(stripped.data).toBeInstanceOf(Int16Array);
    expect(
      largestDifference(
        stripped.data,
        before.map((value, i) => value * mask.data[i]),
      ),
    ).toBe(0);
    expect(largestDifference(phantom.scan.data, before)).toBe(0);
    expect(keptMl).toBeCloseTo(mask.data.reduce((sum, value) => sum + value, 0) / 1000);
    expect(findings[0].message).toContain(`kept ${keptMl.toFixed(0)} ml`);
  });

  it('keeps the same anatomy in any axis order', async () => {
    const scan = createHeadPhantom(createRandom(2), {
      spacingMm: [0.9, 1.2, 2],
      fieldOfViewMm: [100, 120, 30],
    }).scan;
    const { mask } = await stripSkull(scan);
    const orders = fc.shuffledSubarray([0, 1, 2], { minLength: 3 });
    await fc.assert(
      fc.asyncProperty(orders, fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()), async (order, flips) => {
        const affine = scan.affine.slice();
        for (let row = 0; row < 3; row++)
          order.forEach((axis, column) => {
            const step = scan.affine[4 * row + axis];
            affine[4 * row + column] = flips[column] ? -step : step;
            if (flips[column]) affine[4 * row + 3] += step * (scan.size[axis] - 1);
          });
        const stored = reorientLike(scan, { size: order.map((axis) => scan.size[axis]), affine });
        const result = await stripSkull(stored);
        expect(result.mask.affine).toEqual(stored.affine);
        expect(largestDifference(reorientLike(result.mask, scan).data, mask.data)).toBe(0);
      }),
      { seed: 1, numRuns: 8 },
    );
  });

  it('takes the scalp off the crown of a whole head', async () => {
    const head = scanOf([80, 80, 60], [1.5, 1.5, 1.5], (x, y, z) =>
      layers(54 - 1.5 * Math.hypot(x - 40, y - 40, z - 18)),
    );
    const { mask } = await stripSkull(head);
    expect(keptShare(mask, (i) => head.data[i] === 140)).toBe(0);
    expect(keptShare(mask, (i) => head.data[i] === 80)).toBeGreaterThan(0.7);
  });

  it('does not erode a slab from the empty slices above and below it', async () => {
    const slab = cylinder();
    const padded = scanOf([120, 120, 16], [1, 1, 2], (x, y, z) =>
      z >= 5 && z < 11 ? slab.data[y * 120 + x] : 0,
    );
    const { mask } = await stripSkull(padded);
    for (let z = 5; z < 11; z++) expect(mask.data[(z * 120 + 60) * 120 + 60]).toBe(1);
  });

  it('erodes from a face that grazes the scalp, but not from one that cuts the brain', async () => {
    const part = cropVolume(cylinder(), { start: [0, 12, 0], size: [75, 108, 6] });
    const { mask } = await stripSkull(part);
    expect(keptShare(mask, (i) => part.data[i] === 140)).toBe(0);
    expect(mask.data[48 * 75 + 74]).toBe(1);
  });

  it('strips a phantom once, and only once', async () => {
    const { stripped, mask } = await stripSkull(phantom.scan);
    expect(keptShare(mask, outerShell(phantom.scan, 40))).toBeLessThan(0.01);
    expect((await stripSkull(stripped)).cut).toBe(false);
  });

  it('treats NaN as background', async () => {
    const scan = cylinder();
    const { keptMl } = await stripSkull(
      volumeOn(
        scan,
        scan.data.map((value) => (value === 3 ? NaN : value)),
      ),
    );
    expect(Math.abs(keptMl / (await stripSkull(scan)).keptMl - 1)).toBeLessThan(0.05);
  });
});

describe('a scan with no skull', () => {
  it.each([
    ['rendered arteries', () => renderArteries(phantom.arteries, createRandom(3), { spacingMm: [1, 1, 1] })],
    ['a blank scan', () => scanOf([20, 20, 20], [1, 1, 1], () => 7)],
    ['one voxel', () => scanOf([1, 1, 1], [0.4, 0.4, 0.4], () => 7)],
  ])('is left uncut: %s', async (_, make) => {
    const scan = make();
    const { stripped, mask, cut, findings } = await stripSkull(scan);
    expect(stripped).toBe(scan);
    expect([cut, mask.data.includes(0), findings[0].code]).toEqual([false, false, 'no-skull']);
  });
});

describe('refusals', () => {
  it('warns instead of keeping nothing', async () => {
    const small = scanOf([40, 40, 4], [1, 1, 1], (x, y) => (Math.hypot(x - 20, y - 20) < 8 ? 80 : 0));
    expect(await stripSkull(small, { assumeSkull: true })).toMatchObject({
      cut: false,
      findings: [{ severity: 'warning', code: 'empty-mask' }],
    });
  });

  it.each([
    { depthMm: -1 },
    { depthMm: NaN },
    { sigmaMm: 0 },
    { preset: 'other' },
    { preset: 'paper', depthMm: 5 },
    { preset: 'paper', erosions: 1.5 },
    { percentile: 60 },
  ])('rejects %j', (options) =>
    expect(stripSkull(cylinder(), options)).rejects.toMatchObject({ code: 'bad-argument' }),
  );

  it('can be cancelled', () =>
    expect(stripSkull(cylinder(), { signal: AbortSignal.abort() })).rejects.toMatchObject({
      name: 'AbortError',
    }));
});
