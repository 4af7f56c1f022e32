// Against tools/oracles/measurements.py.
import { measureStructures } from '@tomokit/measurements';
import { meanSurfaceDistanceMm } from '@tomokit/metrics-surface';
import { createLabelMap, scalingAffine, volumeOn } from '@tomokit/volume';
import { expect, it } from 'vitest';
import fixture from './fixtures/measurements.json';

const grid = { size: fixture.size, affine: scalingAffine(fixture.spacing), space: 'RAS' };
const [reference, prediction] = [fixture.reference, fixture.prediction].map((digits) =>
  createLabelMap(Uint8Array.from(digits, Number), grid),
);

it("gives MONAI's mean surface distance", () => {
  expect([1, 2, 3].map((label) => meanSurfaceDistanceMm(reference, prediction, { label }))).toEqual(
    fixture.labels.map((one) => expect.closeTo(one.meanSurfaceDistanceMm, 5)),
  );
  const empty = createLabelMap(new Uint8Array(reference.data.length), grid);
  expect([reference, empty].map((map) => meanSurfaceDistanceMm(map, empty, { label: 1 }))).toEqual([
    Infinity,
    NaN,
  ]);
});

it("gives SimpleITK's statistics and diameters, and NumPy's percentiles", () => {
  const scan = volumeOn(
    reference,
    Int16Array.from(reference.data, (_, i) => ((i * 7919) % 2001) - 1000),
  );
  const found = measureStructures(scan, reference).map(
    ({ volumeMl, intensity, maxDiameter, maxAxialDiameter }) => {
      const { mean, sd, min, p5, p25, median, p75, p95, max } = intensity;
      return [
        volumeMl,
        mean,
        sd,
        min,
        max,
        p5,
        p25,
        median,
        p75,
        p95,
        maxDiameter.lengthMm,
        maxAxialDiameter.lengthMm,
      ];
    },
  );
  expect(found).toEqual(
    fixture.labels.map((one) =>
      Object.values(one)
        .flat()
        .slice(1)
        .map((value) => expect.closeTo(value, 8)),
    ),
  );
});
