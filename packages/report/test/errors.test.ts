import { summariseAneurysms } from '@tomokit/experiments';
import { matchDetections } from '@tomokit/metrics-adam';
import { applyAffine, createVolume, labelMapOn, scalingAffine } from '@tomokit/volume';
import { decode } from 'fast-png';
import { expect, it } from 'vitest';
import { listMistakes, renderMistake, renderOrganErrors, renderReport } from '../src/index.js';
import { greys } from '../src/pictures/strip.js';

const affines = [
  scalingAffine([1, 1, 1], [-24, -24, -24]),
  // Another axis order, with two flips.
  Float64Array.of(0, 0, -1, 24, 1, 0, 0, -24, 0, -1, 0, 24, 0, 0, 0, 1),
];

function drawn(affine, valueAt) {
  const data = Uint8Array.from({ length: 49 ** 3 }, (_, i) =>
    valueAt(...applyAffine(affine, [i % 49, Math.floor(i / 49) % 49, Math.floor(i / 49 ** 2)])),
  );
  return createVolume(data, { size: [49, 49, 49], affine, space: 'RAS' });
}

/** For each panel, the mean place of the chosen pixels, in mm right of and below its middle. */
function centroids({ png, sideMm }, isChosen) {
  const { width, height, data } = decode(png);
  const sums = Array.from({ length: width / height }, () => [0, 0, 0]);
  data.forEach((value, i) => {
    const place = [i % height, Math.floor(i / width)].map((pixel) => ((pixel + 0.5) / height - 0.5) * sideMm);
    if (isChosen(value))
      [...place, 1].forEach((part, k) => (sums[Math.floor((i % width) / height)][k] += part));
  });
  return sums.map(([x, y, count]) =>
    count ? [Math.round(x / count) + 0, Math.round(y / count) + 0] : undefined,
  );
}

const spheres = [{ centre: [10, 5, 0], radiusMm: 2 }];
const points = [
  { centre: [-20, 0, 0], score: 0.3 },
  { centre: [0, 0, 0], score: 0.8 },
];
const score = {
  ...matchDetections({ rule: 'official', aneurysms: spheres }, points),
  spheres,
  centres: points.map(({ centre }) => centre),
};
const cases = [{ name: 'a', status: 'scored', score, findings: [] }];
const evaluation = { task: 'aneurysm', rule: 'official', cases, ...summariseAneurysms(cases) };

it.each(affines.map((affine) => [affine]))(
  "shows the patient's right on the left, and rings what is there",
  (affine) => {
    const scan = drawn(
      affine,
      (x, y, z) => 200 * +(Math.hypot(x - 10, y - 5, z) < 2.5 || Math.hypot(x, y + 8, z - 14) < 2.5),
    );
    const strip = renderMistake(scan, listMistakes(evaluation)[1]);
    // The second ball lies above the slab, and only the sagittal plane cuts it.
    expect(centroids(strip, (grey) => grey > greys / 2)).toEqual([[-10, -5], undefined, [8, -14], [-10, -5]]);
    expect(strip.rings.filter(({ kind }) => kind === 'aneurysm')).toMatchObject(
      [0, 3].map((panel) => ({ panel, rightMm: -10, downMm: -5, radiusMm: 2 })),
    );
  },
);

it('lists misses first, and says how many mistakes have no picture', () => {
  const mistakes = listMistakes(evaluation);
  expect(mistakes.map(({ kind, score }) => score ?? kind)).toEqual(['miss', 0.8, 0.3]);
  const outside = { ...mistakes[0], centre: [500, 0, 0] };
  const errors = [
    renderMistake(
      drawn(affines[0], () => 0),
      outside,
    ),
  ];
  expect(renderReport([{ evaluation, errors }])).toContain('1 of 3 are pictured');
});

it.each(affines.map((affine) => [affine]))(
  'finds the planes of the wrong voxels, and colours them by kind',
  (affine) => {
    const organ = (x, y, z) => +(Math.max(...[x, y, z].map(Math.abs)) <= 15);
    const reference = drawn(affine, organ);
    const prediction = drawn(affine, (x, y, z) =>
      Math.hypot(x - 10, y - 5, z + 7) < 3 ? 0 : organ(x, y, z),
    );
    const maps = [reference, prediction].map((map) => labelMapOn(map, map.data));
    const strip = renderOrganErrors(reference, ...maps, 'a');
    expect(centroids(strip, (value) => Math.floor(value / greys) === 2)).toEqual([
      [-10, -5],
      [-10, 7],
      [-5, 7],
    ]);
    expect(centroids(strip, (value) => value >= 3 * greys)).toEqual([undefined, undefined, undefined]);
  },
);
