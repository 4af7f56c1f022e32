import { createGrid } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import {
  formatAdamResult,
  formatDetectionsCsv,
  parseAdamLocations,
  parseAdamResult,
  parseDetectionsCsv,
} from '../src/index.js';

const detections = [{ centre: [-6.25, 21.1, 36], sizeMm: 4.5, score: 0.875 }];

it('detections go to CSV and back', () => {
  const text = formatDetectionsCsv(detections);
  expect(text).toBe('x_mm,y_mm,z_mm,approx_size_mm,score\n-6.25,21.1,36,4.5,0.875\n');
  expect(parseDetectionsCsv(text)).toEqual(detections);
  expect(parseDetectionsCsv(formatDetectionsCsv([]))).toEqual([]);
  expect(() => parseDetectionsCsv('')).toThrow('empty');
});

it('scores that are neighbours in float32 stay apart', () => {
  const scores = [1, 1 - 2 ** -24, 1 - 2 ** -23];
  const read = parseDetectionsCsv(formatDetectionsCsv(scores.map((score) => ({ ...detections[0], score }))));
  expect(read.map(({ score }) => Math.fround(score))).toEqual(scores);
});

describe("ADAM's files are in voxels of the stored scan", () => {
  const affine = [0, -2, 0, 10, 0.5, 0, 0, 20, 0, 0, 3, 30, 0, 0, 0, 1];
  const grid = createGrid({ size: [9, 9, 9], affine, space: 'RAS' });

  it('written', () => {
    expect(formatAdamResult(detections, grid)).toBe('2, 8, 2\n');
    expect(formatAdamResult([], grid)).toBe('');
  });

  it.each([
    '2, 8.5, 2, 1.5',
    '\uFEFF2e0 ,8.5,\t2,  1.5\r\n\r\n',
    'X;Y;Z;Radius\n2;8,5;2;1,5',
    '2\t8.5\t2\t1.5\n',
    'sep=,\nCase 10021,,,\n2,8.5,2,1.5',
    '2.0e+00 8.5 2  1.5\n',
  ])('read from %j', (text) => {
    expect(parseAdamLocations(text, grid)).toEqual([{ centre: [-7, 21, 36], radiusMm: 1.5 }]);
  });

  it('empty, or refused', () => {
    expect([parseAdamLocations('', grid), parseAdamResult('\n', grid)]).toEqual([[], []]);
    expect(parseAdamResult('0,0,1', grid)).toEqual([[10, 20, 33]]);
    expect(() => parseAdamResult('1,2,3\n1,2,3,4', grid)).toThrow('line 2: each line holds x, y, z');
    expect(() => parseAdamLocations('not read yet', grid)).toThrow('line 1');
    expect(() => parseAdamLocations('1,2,3,-4', grid)).toThrow('cannot be negative');
  });
});
