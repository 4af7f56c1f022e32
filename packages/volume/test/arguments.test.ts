import { expect, test } from 'vitest';
import {
  connectedComponents,
  createLabelMap,
  createRandom,
  createVolume,
  cropVolume,
  scalingAffine,
} from '../src/index.js';
import { checkGrid, checkLabelMap, checkRandom, checkVolume } from '../src/internal.js';

const grid = { size: [2, 2, 2], affine: scalingAffine([1, 1, 1]), space: 'RAS' };
const labels = createLabelMap(new Uint8Array(8), grid);
const image = createVolume(new Int16Array(8).fill(300), grid);
const refusal = (message) =>
  expect.objectContaining({ code: 'bad-argument', message: expect.stringMatching(message) });

test.each([
  [Promise.resolve(labels), /the mask must be a label map, but is a promise; await it/],
  ['Doe_Jane.nii', /is a string; read it with readLabelMap$/],
  [new URL('file:///mask.nii'), /is a URL; read it/],
  [labels.data, /is an array; .* createLabelMap/],
  [{ shape: [2, 2, 2], size: 8, data() {} }, /is a tensor/],
  [{ labels, findings: [] }, /is an object with labels, findings/],
  [grid, /is a grid without data/],
  [undefined, /is undefined/],
  [image, /is an image; .* toLabelMap/],
  [createVolume(new Float32Array(8).fill(0.5), grid), /is an image/],
  [{ ...labels, data: new Uint8Array(7) }, /7 values, which do not fill its grid of 2×2×2/],
  [{ ...labels, data: Promise.resolve(labels.data) }, /data of the mask .* await it/],
])('a slip is named: %#', (value, message) => {
  expect(() => checkLabelMap(value, 'the mask')).toThrow(refusal(message));
});

test('records made by hand pass, as do a mask read as an image and labels given as a volume', () => {
  const byHand = { size: [2, 2, 2], affine: [...grid.affine], data: Array(8).fill(0) };
  for (const value of [byHand, labels, createVolume(labels.data, grid)]) {
    expect(() => [checkLabelMap, checkVolume, checkGrid].map((check) => check(value, 'it'))).not.toThrow();
  }
});

test.each([Int16Array, Int32Array, Float32Array, Float64Array])('a mask may be stored as %o', (Type) => {
  const values = [0, 0, 0, 2, 0, 1, 0, 0];
  expect(connectedComponents(createVolume(Type.from(values), grid)).components).toMatchObject([
    { voxels: 2 },
  ]);
});

test('a seed is not a generator', () => {
  expect(() => checkRandom(1)).toThrow(refusal(/createRandom\(seed\), but is a number/));
  expect(() => [createRandom(1), Math.random].map(checkRandom)).not.toThrow();
});

test('refuses a fill that the voxels cannot hold', () => {
  const box = { start: [-1, 0, 0], size: [2, 1, 1] };
  expect([...cropVolume(image, { ...box, fill: -1024 }).data]).toEqual([-1024, 300]);
  for (const fill of [-1024, 256, NaN])
    expect(() => cropVolume(labels, { ...box, fill })).toThrow(refusal('cannot hold'));
});
