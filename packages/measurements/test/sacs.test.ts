import {
  affineDeterminant,
  applyAffine,
  createRandom,
  distanceBetween,
  drawNormal,
  multiplyAffines,
  perAxis,
  volumeOn,
} from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { type Sac, measureDetections, measureSac, sacCells, sacLabelMap } from '../src/index.js';
import { cross, unit } from '../src/sac/vectors.js';
import { ball, branch, scanOf, tube, union } from './shapes.js';

// A ball of 6 mm on an artery whose top is 2 mm below its centre: the two meet over 2√5 mm.
const sideWall = union(ball(3), tube(1.8, -3.8));
const scan = scanOf(sideWall);
const sac = measureSac(scan, { centre: [0.6, -0.5, 0.4] }) as Sac;
const lengthsOf = ({ maxDiameter, neck, height }: Sac) => [maxDiameter, neck, height].map((s) => s.lengthMm);

function expectNear(found: number[], wanted: number[], mm: number) {
  found.forEach((value, i) => expect(Math.abs(value - wanted[i]), `${found}`).toBeLessThan(mm));
}

describe('measureSac', () => {
  it('measures a ball on an artery, and gives the ends of each line', () => {
    expectNear(lengthsOf(sac), [6, 2 * Math.sqrt(5), 5.3], 0.3);
    expect(sac.volumeMm3 / 108).toBeCloseTo(1, 1);
    for (const { lengthMm, ends } of [sac.maxDiameter, sac.neck, sac.height])
      expect(distanceBetween(...ends)).toBeCloseTo(lengthMm, 9);
    expectNear([...sac.height.ends[0]], [0, 0, -2.3], 0.4);
    expectNear([sac.neck.ends[0][2], sac.neck.ends[1][2]], [-2.1, -2.1], 0.4);
  });

  it('measures the same from two inexact clicks, on a turned grid and on other voxels', () => {
    const others = [
      measureSac(scan, { neck: [0.5, 0, -1.5], dome: [-1, 0.5, 2] }),
      measureSac(scanOf(sideWall, { tilt: 0.6 }), { centre: [0, 0, 0] }),
      measureSac(scanOf(sideWall, { spacing: [0.4, 0.6, 0.8] }), { centre: [0, 0, 0] }),
    ];
    for (const other of others) expectNear(lengthsOf(other as Sac), lengthsOf(sac), 0.3);
  });

  it('leaves a fork’s branches out of the sac on it, and a twig that leaves the dome', () => {
    const fork = union(
      branch(1.5, [0, 0, -3.2], [0, 0, -1]),
      tube(1.1, -3.2),
      ball(3),
      branch(0.4, [0, 0, 0], [0, 0.8, 0.6]),
    );
    const { maxDiameter, volumeMm3 } = measureSac(scanOf(fork), { centre: [0, 0, 0] }) as Sac;
    expectNear([maxDiameter.lengthMm], [6], 0.4);
    expectNear([volumeMm3 / 108], [1], 0.1);
  });

  it.each([
    [1.25, 13, 0.5],
    [2, 13, 0.5],
    [12, 36, 1.2],
  ])('measures a sac of radius %f mm', (radius, halfMm, mm) => {
    const shape = union(ball(radius), tube(2, -radius - 1.3));
    const found = measureSac(scanOf(shape, { halfMm, spacing: [mm, mm, mm] }), {
      centre: [0, 0, 0.3],
    }) as Sac;
    expectNear([found.maxDiameter.lengthMm], [2 * radius], Math.max(0.3, mm / 2));
  });

  it('measures the same wherever the head points', () => {
    const random = createRandom(2);
    for (let turn = 0; turn < 3; turn++) {
      const x = unit(perAxis(() => drawNormal(random)));
      const y = unit(
        cross(
          x,
          perAxis(() => drawNormal(random)),
        ),
      );
      const [z, affine] = [cross(x, y), new Float64Array(16).fill(1, 15)];
      [x, y, z].forEach((row, i) => affine.set(row, 4 * i));
      const turned = volumeOn({ size: scan.size, affine: multiplyAffines(affine, scan.affine) }, scan.data);
      const found = measureSac(turned, { centre: applyAffine(affine, [0.6, -0.5, 0.4]) }) as Sac;
      expectNear(lengthsOf(found), lengthsOf(sac), 0.05);
    }
  });

  it('leaves out the artery where that ends just past the sac', () => {
    const stump = union(ball(3), branch(1.8, [-3, 0, -3.8], [1, 0, 0]));
    expectNear([(measureSac(scanOf(stump), { centre: [0, 0, 0] }) as Sac).maxDiameter.lengthMm], [6], 0.3);
  });

  it('keeps slow blood by the wall, and a dark hole within', () => {
    const slow = scanOf((x, y, z) => Math.min(sideWall(x, y, z), -9 * ball(0.8)(x, y, z)), { atWall: 0.35 });
    const found = measureSac(slow, { centre: [0, 0, 0] }) as Sac;
    expectNear([found.volumeMm3 / 108], [1], 0.1);
    expectNear(lengthsOf(found), lengthsOf(sac), 0.4);
  });

  it.each([
    ['a straight artery', tube(1.8, 0), /no neck/],
    [
      'a bend',
      union(branch(1.8, [0, 0, 0], [0.6, 0, -0.8]), branch(1.8, [0, 0, 0], [-0.6, 0, -0.8])),
      /no neck/,
    ],
    ['a fork', union(tube(1.2, 0), branch(1.6, [0, 0, 0], [0, 0, -1])), /no neck/],
    ['the end of an artery', branch(1.8, [0, 0, 0], [1, 0, 0]), /no neck/],
    ['tissue', tube(1.8, 9), /brighter/],
    ['a ball on its own', ball(3), /no artery/],
  ])('outlines nothing in %s', (_, shape, reason) => {
    expect(measureSac(scanOf(shape), { centre: [0, 0, 0] })).toEqual({
      reason: expect.stringMatching(reason),
    });
  });

  it('gives a reason beyond the scan, where its edge cuts the sac, and on a flat image', () => {
    expect(measureSac(scan, { centre: [0, 0, 40] }).reason).toMatch(/outside/);
    const cut = scanOf((x, y, z) => sideWall(x, y, z - 11));
    expect(measureSac(cut, { centre: [0, 0, 11] }).reason).toMatch(/edge/);
    for (const value of [7, NaN]) {
      const flat = volumeOn(scan, scan.data.slice().fill(value));
      expect(measureSac(flat, { centre: [0, 0, 0] }).reason).toMatch(/brighter/);
    }
  });

  it('refuses a seed that is no point', () => {
    for (const seed of [undefined, [0, 0, 0], { centre: [0, NaN, 0] }, { neck: [0, 0, 0] }])
      expect(() => measureSac(scan, seed as never)).toThrow(/the seed must be/);
  });
});

it('numbers the label map by the list, and fills about the volume', () => {
  const { data, affine } = sacLabelMap(scan, [{ reason: 'none' }, sac]);
  expect([...new Set(data)]).toEqual([0, 2]);
  expect((data.filter(Boolean).length * affineDeterminant(affine)) / sac.volumeMm3).toBeCloseTo(1, 1);
});

it('measures a sac once, and only the 20 best detections', () => {
  const centres = [[0.6, -0.5, 0.4], [0, 0, 1], ...Array(19).fill([0, 0, 99])];
  const found = measureDetections(
    scan,
    centres.map((centre) => ({ centre })),
  );
  expect(found[0]).toEqual(sac);
  expect(sacCells(found[1])).toEqual({ not_measured: 'it is the sac of detection 1' });
  expect(found[20].reason).toMatch(/only the 20 best/);
});
