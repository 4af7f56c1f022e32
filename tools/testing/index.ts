import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { describe, it, onTestFinished } from 'vitest';

export { dicomSegmentation, dicomSlices, dicomStructureSet, saveDicom } from './dicom.js';

const dataFolder = resolve(import.meta.dirname, '../..', process.env.TOMOKIT_DATA ?? '../shared/data');

/** A path in the folder of real scans and reference outputs, which is kept outside the repository. */
export const dataPath = (...parts: string[]) => join(dataFolder, ...parts);

/** A suite that needs that folder. Without it the suite is skipped, or fails in CI. */
export function describeWithData(name: string, suite: () => void) {
  if (existsSync(dataFolder)) return describe(name, suite);
  return it(name, (context) => {
    const message = 'The reference data is absent: set TOMOKIT_DATA to its folder.';
    if (process.env.CI) throw new Error(message);
    context.skip(message);
  });
}

/** An empty folder that is removed when the current test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tomokit-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The largest absolute difference; NaN if either side holds one. */
export function largestDifference(actual: ArrayLike<number>, expected: ArrayLike<number>) {
  if (actual.length !== expected.length) {
    throw new Error(`Got ${actual.length} values where ${expected.length} were expected.`);
  }
  let largest = 0;
  for (let i = 0; i < actual.length; i++) largest = Math.max(largest, Math.abs(actual[i] - expected[i]));
  return largest;
}

/** The largest difference as a share of the largest expected value. */
export function relativeError(actual: ArrayLike<number>, expected: ArrayLike<number>) {
  return (
    largestDifference(actual, expected) / (largestDifference(expected, new Uint8Array(expected.length)) || 1)
  );
}
