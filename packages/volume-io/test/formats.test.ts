import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { dataPath, describeWithData, largestDifference, scratchFolder } from '@tomokit/testing';
import { applyAffine, invertAffine, reorientLike } from '@tomokit/volume';
import dicomParser from 'dicom-parser';
import { describe, expect, it } from 'vitest';
import { decodeDicom } from '../src/dicom.js';
import { decodeSegmentation, decodeVolume } from '../src/index.js';
import { readLabelMap, readSegmentation, readVolume, readVolumeInfo, writeVolume } from '../src/node.js';
import fixtures from './fixtures/formats/fixtures.json';
import reference from './fixtures/formats/reference.json';

const fixture = (name: string) => join(import.meta.dirname, 'fixtures/formats', name);

function expectAs(volume, expected) {
  expect(volume.size).toEqual(expected.size);
  // Programs differ on the thickness of a single slice, which places no voxel.
  const used = (affine) => Array.from(affine).filter((_, i) => i % 4 !== 2 || expected.size[2] > 1);
  expect(largestDifference(used(volume.affine), used(expected.affine))).toBeLessThan(1e-6);
  let sum = 0;
  for (let i = 0; i < volume.data.length; i++) sum += volume.data[i] * ((i % 251) + 1);
  expect(sum / expected.weightedSum).toBeCloseTo(1, 11);
}

describe('files written by ITK, nibabel and DCMTK read as in SimpleITK or nibabel', () => {
  it.each(Object.entries(fixtures))('%s', async (name, expected) => {
    const bytes = readFileSync(fixture(name));
    if (name.endsWith('.dcm')) return expectAs(await decodeDicom([bytes]), expected);
    expectAs(await readVolume(fixture(name)), expected);
    if (/\.(nrrd|mha)$/.test(name)) expectAs(await decodeVolume(bytes), expected);
  });

  it('a detached header takes its voxels as bytes too', async () => {
    const [header, data] = ['mhd', 'zraw'].map((ending) => readFileSync(fixture(`zipped-pair.${ending}`)));
    expectAs(await decodeVolume(header, { data }), fixtures['zipped-pair.mhd']);
    await expect(decodeVolume(header)).rejects.toThrow('only a header');
  });
});

describeWithData("other projects' files", () => {
  const path = (name: string) => dataPath('formats', name);
  const overlapping = 'nrrd/slicerio/SegmentationOverlapping.seg.nrrd';

  it.each(Object.keys(reference).filter((name) => name !== overlapping))('%s', async (name) =>
    expectAs(await readVolume(path(name)), reference[name]),
  );

  it.each([
    ['nrrd/pynrrd/test1d_ascii.nrrd', 'a 1D image (27)'],
    ['nrrd/pynrrd/test_customFields.nrrd', 'a 1D image (27)'],
    ['nrrd/pynrrd/test2d_ascii.nrrd', 'a 2D image (3×9)'],
    ['nrrd/pynrrd/BallBinary30x30x30.raw', 'raw voxels without a header'],
    ['metaimage/elastix/2DMRI-T1_brain.mha', 'a 2D image (256×256)'],
    ['metaimage/elastix/fixed.mhd', 'a 2D image (256×256)'],
    ['dicom/pydicom-single-slices', 'no 3D volume'],
    [overlapping, '8 segments in 2 layers'],
  ])('%s is %s', (name, words) => expect(readVolume(path(name))).rejects.toThrow(words));

  it.each([
    ['nrrd/pynrrd/BallBinary30x30x30_nifti.nhdr', ['extra-data']],
    ['dicom/pydicom-single-slices/CT_small.dcm', ['single-slice']],
    ['dicom/ge-ct-tilt-uneven', ['shear', 'uneven-spacing']],
    ['dicom/philips-ct-phantom/dicom/I130', []],
  ])('%s has the findings %s', async (name, codes) => {
    expect((await readVolumeInfo(path(name))).findings.map(({ code }) => code)).toEqual(codes);
  });

  it.each([
    ['philips-ct-phantom', 'ref.nii.gz'],
    ['siemens-mr-sagittal', '2_gre_field_mapping_PMUlog.nii'],
  ])("%s has dcm2niix's voxels in dcm2niix's places", async (name, file) => {
    const expected = await readVolume(path(`dicom/${name}/ref/${file}`));
    const volume = await readVolume(path(`dicom/${name}/dicom`));
    expect(largestDifference(reorientLike(volume, expected).data, expected.data)).toBe(0);
  });

  it('each slice of the tilted, uneven series is unchanged, within 0.1 mm of its stated position', async () => {
    const folder = path('dicom/ge-ct-tilt-uneven/dicom');
    const volume = await readVolume(folder);
    for (const name of readdirSync(folder)) {
      const file = dicomParser.parseDicom(new Uint8Array(readFileSync(join(folder, name))));
      const [position, along, spacing] = ['x00200032', 'x00200037', 'x00280030'].map((tag) =>
        file.string(tag).split('\\').map(Number),
      );
      const placeOf = (x, y) =>
        position.map(
          (at, i) => (i < 2 ? -1 : 1) * (at + x * spacing[1] * along[i] + y * spacing[0] * along[3 + i]),
        );
      const z = Math.round(applyAffine(invertAffine(volume.affine), placeOf(0, 0))[2]);
      for (const [x, y] of [
        [0, 0],
        [511, 0],
        [0, 511],
      ])
        expect(largestDifference(applyAffine(volume.affine, [x, y, z]), placeOf(x, y))).toBeLessThan(0.1);
      const stored = new Int16Array(file.byteArray.buffer, file.elements.x7fe00010.dataOffset, 512 ** 2);
      const values = stored.map((value) => value + file.floatString('x00281052'));
      expect(largestDifference(volume.data.subarray(z * 512 ** 2, (z + 1) * 512 ** 2), values)).toBe(0);
    }
  });

  it("Slicer's overlapping segments keep their names and layers", async () => {
    const { layers, segments } = await readSegmentation(path(overlapping));
    expect(layers).toHaveLength(2);
    layers.forEach((layer, i) => expectAs(layer, reference[overlapping].layers[i]));
    expect([segments[0], segments[7]]).toEqual([
      { name: 'ribs', label: 1, layer: 0 },
      { name: 'overlapping sphere', label: 1, layer: 1 },
    ]);
    expectAs(await readLabelMap(path(overlapping), { layer: 1 }), reference[overlapping].layers[1]);

    const copy = join(scratchFolder(), 'copy.seg.nrrd');
    await writeVolume(copy, layers[0], { segments: segments.slice(0, 7) });
    expect((await decodeSegmentation(readFileSync(copy))).segments).toEqual(segments.slice(0, 7));
  });
});
