import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { axisCodes, createVolume, scalingAffine, spacingMm, toLabelMap } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { decodeSegmentation, decodeVolume, decodeVolumeInfo, encodeVolume } from '../src/index.js';
import { readLabelMap } from '../src/node.js';

/** Where each field starts in a NIfTI-1 header, and its type. */
const fields = {
  dim: [40, Int16Array],
  pixdim: [80, Float32Array],
  scaling: [112, Float32Array],
  codes: [252, Int16Array],
  sform: [280, Float32Array],
};

async function nifti(
  changes = {},
  data = Uint8Array.of(0, 1, 2, 3, 4, 5, 6, 7),
  affine = scalingAffine([1, 1, 1]),
) {
  const volume = createVolume(data, { size: [2, 2, 2], affine, space: 'RAS' });
  const bytes = await encodeVolume(volume, { compress: false });
  for (const [field, values] of Object.entries(changes))
    new fields[field][1](bytes.buffer, fields[field][0], values.length).set(values);
  return bytes;
}

const codesOf = async (bytes, options?) =>
  (await decodeVolumeInfo(bytes, options)).findings.map(({ code }) => code);

describe.each([0, 1])('an sform against pixdim, with the qform code %i', (qformCode) => {
  const conflicting = nifti({ pixdim: [1.5, 1.5, 3], codes: [qformCode, 2] });

  it('names both', async () => {
    await expect(decodeVolume(await conflicting)).rejects.toThrow(
      'its sform says 1×1×1 mm, and its pixdim 1.5×1.5×3 mm; choose with --prefer sform or --prefer pixdim',
    );
  });

  it.each([
    ['sform', [1, 1, 1]],
    ['pixdim', [1.5, 1.5, 3]],
    ['qform', [1.5, 1.5, 3]],
  ])('is settled by %s, also in what is written', async (prefer, spacing) => {
    expect(await codesOf(await conflicting, { prefer })).toEqual(['preferred']);
    const written = await encodeVolume(await decodeVolume(await conflicting, { prefer }));
    expect(await decodeVolumeInfo(written)).toMatchObject({ spacingMm: spacing, findings: [] });
  });
});

it.each([
  ['rounded', { pixdim: [1.004, 0.996, 1] }],
  ['unstated', { pixdim: [0, 0, 0] }],
  ['the distance between tilted slices', { sform: [1, 0, 0, 0, 0, 1, 0.4, 0] }],
])('a pixdim that is %s is no conflict', async (_, changes) => {
  const bytes = await nifti({ codes: [0, 1], ...changes });
  expect(await decodeVolume(bytes, { prefer: 'pixdim' })).toEqual(await decodeVolume(bytes));
});

it.each([
  ['LAS', { sform: [-1] }],
  ['LPS', { codes: [1, 2], sform: [-1, 0, 0, 0, 0, -1] }],
])('an sform in %s against a qform in RAS is ambiguous', async (codes, changes) => {
  const bytes = await nifti(changes);
  for (const prefer of [undefined, 'pixdim'])
    await expect(decodeVolume(bytes, { prefer })).rejects.toThrow(
      `its sform says ${codes}, and its qform RAS`,
    );
  expect(axisCodes((await decodeVolume(bytes, { prefer: 'sform' })).affine)).toBe(codes);
  expect(axisCodes((await decodeVolume(bytes, { prefer: 'qform' })).affine)).toBe('RAS');
});

it("a registration's shift is a finding", async () => {
  expect(await codesOf(await nifti({ codes: [1, 2], sform: [1, 0, 0, 9] }))).toEqual(['qform-sform-differ']);
});

it('an sform of zeros gives way to a sound qform', async () => {
  const bytes = await nifti({ sform: Array(12).fill(0), pixdim: [2, 3, 4] });
  expect([spacingMm((await decodeVolume(bytes)).affine), await codesOf(bytes)]).toEqual([
    [2, 3, 4],
    ['damaged-form'],
  ]);
});

it('directions that were rounded get a qform, and a tilt gets none', async () => {
  const qformCode = async (shear) => {
    const affine = scalingAffine([1, 1, 1]);
    affine[6] = shear;
    return (await decodeVolume(await nifti({}, undefined, affine))).source.qformCode;
  };
  expect([await qformCode(5e-4), await qformCode(0.02)]).toEqual([1, 0]);
});

it('a 4D file gives the volume that is asked for', async () => {
  const bytes = await nifti({ dim: [4, 2, 1, 2, 2] });
  expect([...(await decodeVolume(bytes, { volume: 1 })).data]).toEqual([4, 5, 6, 7]);
});

it('labels that a slope spread over the range of a byte are whole again, and probabilities are not', async () => {
  const labels = [0, 1, 2, 5, 17, 40, 116, 117];
  const slope = 117 / 255;
  const bytes = await nifti(
    { scaling: [slope, 0] },
    Uint8Array.from(labels, (label) => Math.round(label / slope)),
  );
  const path = join(scratchFolder(), 'labels.nii');
  writeFileSync(path, bytes);
  for (const { data } of [await readLabelMap(path), (await decodeSegmentation(bytes)).layers[0]])
    expect([...data]).toEqual(labels);
  await expect(decodeSegmentation(await nifti({ scaling: [1 / 255, 0] }))).rejects.toThrow(
    'labels are whole',
  );
  const nearly = await nifti({}, Float32Array.of(-1e-6, 0.99999, 2.00001, 3, 0, 0, 0, 0));
  expect([...toLabelMap(await decodeVolume(nearly)).data.subarray(0, 3)]).toEqual([0, 1, 2]);
});
