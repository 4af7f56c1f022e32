import { largestDifference } from '@tomokit/testing';
import { applyAffine, createVolume, toLabelMap } from '@tomokit/volume';
import { expect, it } from 'vitest';
import {
  decodeVolume,
  fromItkImage,
  fromNiivueImage,
  fromTensor,
  fromVtkImage,
  toItkImage,
  toNiivueImage,
  toTensor,
  toVtkImage,
} from '../src/index.js';

const data = Int16Array.from({ length: 24 }, (_, i) => i);
// In LPS, the array's axes point to the back, to the head and to the right.
const affine = [0, 0, -4, 10, 2, 0, 0, 20, 0, 3, 0, 30, 0, 0, 0, 1];
const volume = createVolume(data, { size: [4, 3, 2], affine, space: 'LPS' });

it('ITK-Wasm images are in LPS, with directions in the columns', () => {
  const image = toItkImage(volume);
  expect(image).toMatchObject({
    origin: [10, 20, 30],
    spacing: [2, 3, 4],
    imageType: { componentType: 'int16' },
  });
  expect([...image.direction]).toEqual([0, 0, -1, 1, 0, 0, 0, 1, 0]);
  expect(fromItkImage(image)).toEqual(volume);
  expect(fromItkImage({ ...image, data: BigInt64Array.from(data, BigInt) }).data[23]).toBe(23);
  expect(() => fromItkImage({ ...image, data: new Uint8Array(72) })).toThrow('colours');
  expect(() => fromItkImage({ ...image, size: [4, 6] })).toThrow('a 2D image');
});

it('vtk.js images list one direction after another, and may start at any index', () => {
  const vtkDataArray = { newInstance: ({ values }) => ({ getData: () => values }) };
  const newInstance = ({ origin, spacing, direction, extent }) => {
    let scalars;
    return {
      getOrigin: () => origin,
      getSpacing: () => spacing,
      getDirection: () => direction,
      getExtent: () => extent,
      getPointData: () => ({ setScalars: (given) => (scalars = given), getScalars: () => scalars }),
    };
  };
  const image = toVtkImage(volume, { space: 'LPS', vtkImageData: { newInstance }, vtkDataArray });
  expect(image.getDirection()).toEqual([0, 1, 0, 0, 0, 1, -1, 0, 0]);
  expect(fromVtkImage(image, { space: 'LPS' })).toEqual(volume);
  const shifted = fromVtkImage({ ...image, getExtent: () => [5, 8, 0, 2, 1, 2] }, { space: 'LPS' });
  expect(applyAffine(shifted.affine, [0, 0, 0])).toEqual(applyAffine(volume.affine, [5, 0, 1]));
  expect(() => fromVtkImage(image, {})).toThrow("name the image's space");
});

it('NiiVue gets NIfTI bytes, and gives scaled values', async () => {
  const shown = await toNiivueImage(volume, { loadFromUrl: ({ url }) => decodeVolume(url) });
  expect(shown).toMatchObject({ data, affine: volume.affine });
  const rows = [0, 4, 8, 12].map((start) => [...volume.affine.subarray(start, start + 4)]);
  const img = Float32Array.from(data);
  const back = fromNiivueImage({
    hdr: { dims: [3, 4, 3, 2], affine: rows, scl_slope: 2, scl_inter: -1 },
    img,
  });
  expect([back.affine, back.data[23], img[23]]).toEqual([volume.affine, 45, 23]);
});

it('tensors have the shape z, y, x', async () => {
  const tf = { tensor3d: (values, shape) => ({ shape, data: async () => values }) };
  const tensor = toTensor(volume, tf);
  expect([tensor.shape, await tensor.data()]).toEqual([[2, 3, 4], Float32Array.from(data)]);
  expect(await toTensor(toLabelMap(volume), tf).data()).toBeInstanceOf(Int32Array);
  const back = await fromTensor({ ...tensor, shape: [1, 2, 3, 4, 1] }, volume);
  expect([largestDifference(back.data, data), back.affine]).toEqual([0, volume.affine]);
  await expect(fromTensor({ ...tensor, shape: [4, 3, 2] }, volume)).rejects.toThrow('[2, 3, 4]');
});
