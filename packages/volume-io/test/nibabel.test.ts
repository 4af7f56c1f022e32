import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataPath, describeWithData, largestDifference, scratchFolder } from '@tomokit/testing';
import { toClosestRas, volumeOn } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { decodeVolume, decodeVolumeInfo } from '../src/index.js';
import { readVolume, readVolumeInfo, writeVolume } from '../src/node.js';
import fixtures from './fixtures/fixtures.json';
import reference from './fixtures/reference.json';

const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name);
const bytesOf = ({ data }) => Buffer.from(data.buffer, data.byteOffset, data.byteLength);

async function expectAsNibabel(path: string, expected) {
  if (expected.refused)
    return expect(readVolume(path)).rejects.toThrow(`${path}: this is a ${expected.refused} image`);
  const options = expected.nonFinite ? { fillNonFinite: 0 } : {};
  if (expected.nonFinite) await expect(readVolume(path)).rejects.toThrow(`${expected.nonFinite} of the`);
  const volume = await readVolume(path, options);
  expect(volume.size).toEqual(expected.size);
  expect(largestDifference(volume.affine, expected.affine)).toBeLessThan(1e-9);
  const weightedSum = volume.data.reduce((sum, value, i) => sum + value * ((i % 251) + 1), 0);
  expect(weightedSum / expected.weightedSum).toBeCloseTo(1, 7);
  expect(await readVolumeInfo(path)).toMatchObject({ affine: volume.affine, axisCodes: expected.axisCodes });
  expect(bytesOf(await decodeVolume(readFileSync(path), options)).equals(bytesOf(volume))).toBe(true);

  const copyPath = join(scratchFolder(), 'copy.nii.gz');
  await writeVolume(copyPath, volume);
  const copy = await readVolume(copyPath);
  expect(bytesOf(copy).equals(bytesOf(volume))).toBe(true);
  const { qformCode, sformCode } = volume.source;
  expect(copy.source).toMatchObject({ qformCode, sformCode });
  for (const form of ['qform', 'sform'])
    expect(largestDifference(copy.source[form], volume.source[form])).toBeLessThan(1e-5);
}

describe('odd files read as in nibabel, and survive being written', () => {
  it.each(Object.entries(fixtures))('%s', (name, expected) => expectAsNibabel(fixture(name), expected));
});

describe('findings', () => {
  it.each([
    ['scaled.nii', 'sform', []],
    ['qform-only.nii', 'qform', []],
    ['qform-code-higher.nii', 'sform', ['qform-sform-differ']],
    ['no-orientation.nii', 'spacing', ['no-orientation']],
    ['shear.nii', 'sform', ['shear']],
  ])('%s', async (name, placedBy, codes) => {
    const info = await decodeVolumeInfo(readFileSync(fixture(name)));
    expect([info.placedBy, info.findings.map(({ code }) => code)]).toEqual([placedBy, codes]);
  });

  it('the qform wins on request', async () => {
    const { affine } = await readVolume(fixture('qform-code-higher.nii'), { prefer: 'qform' });
    expect(largestDifference(affine, [-0.5, 0, 0, 1, 0, 0.8, 0, 2, 0, 0, 2, 3, 0, 0, 0, 1])).toBeLessThan(
      1e-6,
    );
  });
});

it("an output repeats the bytes of its input's geometry, and none of its text", async () => {
  const path = join(scratchFolder(), 'out.nii');
  await writeVolume(path, volumeOn(await readVolume(fixture('extension.nii')), new Uint8Array(24)));
  const [input, output] = [readFileSync(fixture('extension.nii')), readFileSync(path)];
  expect(output.subarray(76, 92)).toEqual(input.subarray(76, 92));
  expect(output.subarray(252, 328)).toEqual(input.subarray(252, 328));
  expect([input.includes('Jane'), output.includes('Jane')]).toEqual([true, false]);
  expect(JSON.stringify(await readVolumeInfo(fixture('extension.nii')))).not.toContain('Jane');
});

describeWithData("other projects' files", () => {
  const path = (name: string) => dataPath('formats/nifti', name);

  it.each(Object.entries(reference))('%s', (name, expected) => expectAsNibabel(path(name), expected));

  it.each(['AIR', 'IRP', 'LAS', 'LPS', 'PSL', 'SLA'])(
    'the head stored as %s reorients to the RAS one',
    async (codes) => {
      const [stored, ras] = await Promise.all(
        [codes, 'RAS'].map((name) => readVolume(path(`niivue/${name}.nii.gz`))),
      );
      expect(largestDifference(toClosestRas(stored).data, ras.data)).toBe(0);
      expect(largestDifference(toClosestRas(stored).affine, ras.affine)).toBeLessThan(1e-3);
    },
  );

  it.each(['analyze', 'nifti1', 'nifti2'])('%s.hdr lacks its voxels', (name) =>
    expect(readVolumeInfo(path(`nibabel/${name}.hdr`))).rejects.toThrow(`"${name}.img", is missing`),
  );
});
