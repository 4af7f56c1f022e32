import { readFileSync } from 'node:fs';
import { parseAdamLocations, parseAdamResult } from '@tomokit/annotations';
import { dataPath, describeWithData } from '@tomokit/testing';
import { applyAffine, distanceBetween, invertAffine } from '@tomokit/volume';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { scoreAdamDetection, scoreAdamSegmentation } from '../src/index.js';

function expectScore(actual, expected, digits = 10) {
  if (expected === 'NaN') expect(actual).toBeNaN();
  else expect(actual).toBeCloseTo(expected, digits);
}

describeWithData("the ADAM challenge's scores", () => {
  const cases = JSON.parse(readFileSync(dataPath('golden/adam/expected.json'), 'utf8'));

  it('cover fourteen cases', () => expect(Object.keys(cases)).toHaveLength(14));

  it.each(Object.keys(cases))('%s', async (name) => {
    const { task1, task2, task1FalsePositivesNearestVoxelRule } = cases[name];
    const path = (file) => dataPath('golden/adam', name, file);
    const labels = await readLabelMap(path('aneurysms.nii.gz'));
    const reference = {
      labels,
      aneurysms: parseAdamLocations(readFileSync(path('location.txt'), 'utf8'), labels),
    };

    const points = parseAdamResult(readFileSync(path('result.txt'), 'utf8'), labels);
    const detection = scoreAdamDetection(
      reference,
      points.map((centre) => ({ centre })),
    );
    expectScore(detection.sensitivity, task1.sensitivity);
    expect(detection.falsePositives).toBe(task1FalsePositivesNearestVoxelRule);

    const segmentation = scoreAdamSegmentation(reference, await readVolume(path('result.nii.gz')));
    for (const key of ['dice', 'volumeSimilarity', 'sensitivity', 'falsePositives'])
      expectScore(segmentation[key], task2[key]);
    // Where just one mask is empty, the challenge's script gives NaN or crashes.
    if (typeof task2.hd95 === 'string' && task2.dice === 0) expect(segmentation.hausdorff95Mm).toBe(Infinity);
    else expectScore(segmentation.hausdorff95Mm, task2.hd95, 5);
    const centroids = segmentation.centroids.map((point) => applyAffine(invertAffine(labels.affine), point));
    expect(centroids).toHaveLength(task2.centroids.length);
    for (const expected of task2.centroids)
      expect(Math.min(...centroids.map((centroid) => distanceBetween(centroid, expected)))).toBeLessThan(
        1e-6,
      );
  });
});
