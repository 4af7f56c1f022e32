import { readFileSync } from 'node:fs';
import { aneurysmPresets, initAneurysmModel } from '@tomokit/aneurysm-detection';
import { parseDetectionsCsv } from '@tomokit/annotations';
import { encodeModel } from '@tomokit/model-file';
import { distanceBetween } from '@tomokit/volume';
import { expect } from 'vitest';

/** Untrained, with probabilities round its threshold, so that it finds several things in any head. */
export function eagerModel() {
  const { tiny } = aneurysmPresets;
  const training = { ...tiny.training, outputPrior: 0.5 };
  return encodeModel(initAneurysmModel({ preset: { ...tiny, training, threshold: 0.502 } }));
}

export function expectAlike(csv, path) {
  const [found, expected] = [csv, readFileSync(path)].map((text) => parseDetectionsCsv(String(text)));
  expect(expected.length).toBeGreaterThan(0);
  expect(found).toHaveLength(expected.length);
  expected.forEach(({ centre, score }, i) => {
    expect(distanceBetween(found[i].centre, centre)).toBeLessThan(0.05);
    expect(found[i].score).toBeCloseTo(score, 5);
  });
  return expected;
}
