import { readFileSync, readdirSync } from 'node:fs';
import { binaryCounts, cohenKappa, countConfusion, dice } from '@tomokit/metrics-kappa';
import { dataPath, describeWithData } from '@tomokit/testing';
import { spacingMm } from '@tomokit/volume';
import { readLabelMap } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { hausdorffMm, surfaceAreaMm2, surfaceDice } from '../src/index.js';

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
// FLARE gives full marks where both masks are empty; we give NaN and leave that choice to the caller.
const asFlare = (score) => (Number.isNaN(score) ? 1 : score);

function measure(reference, prediction, confusion, label) {
  const { truePositives, falsePositives, falseNegatives } = binaryCounts(confusion, label);
  const distance = hausdorffMm(reference, prediction, { label });
  return {
    referenceVoxels: truePositives + falseNegatives,
    predictionVoxels: truePositives + falsePositives,
    overlapVoxels: truePositives,
    dice: asFlare(dice(confusion, label)),
    nsd1mm: asFlare(surfaceDice(reference, prediction, { label, toleranceMm: 1 })),
    nsd3mm: asFlare(surfaceDice(reference, prediction, { label, toleranceMm: 3 })),
    referenceAreaMm2: surfaceAreaMm2(reference, { label }),
    predictionAreaMm2: surfaceAreaMm2(prediction, { label }),
    sconetDice: (2 * truePositives + 1e-5) / (2 * truePositives + falsePositives + falseNegatives + 1e-5),
    hausdorffMm: Number.isFinite(distance) ? distance : null,
    kappa: cohenKappa(confusion, label),
  };
}

describeWithData("FLARE's, SCONet's and scikit-learn's scores", () => {
  const folder = dataPath('golden/surface');
  const cases = JSON.parse(readFileSync(`${folder}/expected.json`, 'utf8'));

  it('cover seven pairs', () => {
    expect(readdirSync(folder).filter((name) => name in cases)).toHaveLength(7);
  });

  it.each(Object.keys(cases))('%s', async (name) => {
    const expected = cases[name];
    const reference = await readLabelMap(`${folder}/${name}/reference.nii.gz`);
    const prediction = await readLabelMap(`${folder}/${name}/prediction.nii.gz`);
    expect([reference.size, spacingMm(reference.affine)]).toEqual([expected.shape, expected.spacing]);
    const confusion = countConfusion(reference, prediction);
    const organs = [1, 2, 3, 4].map((label) => measure(reference, prediction, confusion, label));
    for (const [label, values] of Object.entries(expected.labels))
      for (const [key, value] of Object.entries(values)) {
        const actual = organs[label - 1][key];
        if (typeof value !== 'number') expect(actual, key).toBe(value === 'NaN' ? NaN : value);
        else expect(actual, `${key} of ${label}`).toBeCloseTo(value, key.endsWith('Mm2') ? 5 : 9);
      }
    const distances = organs.map((organ) => organ.hausdorffMm).filter((mm) => mm !== null);
    expect(mean(organs.map((organ) => organ.sconetDice))).toBeCloseTo(expected.sconetMeanDice, 9);
    expect(mean(distances)).toBeCloseTo(expected.sconetMeanHausdorffMm, 9);
    expect(cohenKappa(confusion)).toBeCloseTo(expected.kappaAllLabels, 9);
  });
});
