import { chmodSync, mkdirSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, inflateRawSync } from 'node:zlib';
import { largestDifference, scratchFolder } from '@tomokit/testing';
import { createVolume, scalingAffine } from '@tomokit/volume';
import { cornerGapMm } from '@tomokit/volume/internal';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeVolume, decodeVolumeInfo, encodeVolume } from '../src/index.js';
import { caseName, readVolume, writeVolume } from '../src/node.js';
import { readBytes, readText } from '../src/node/internal.js';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

const volumeOf = (data, size, affine = scalingAffine([1, 2, 3])) =>
  createVolume(data, { size, affine, space: 'RAS' });

it('pieces compressed in parallel make one gzip member', async () => {
  const data = new Int32Array(170 ** 3 + 1).map((_, i) => i >> 6).subarray(1);
  const volume = volumeOf(data, [170, 170, 170]);
  const path = join(scratchFolder(), 'new/folder/BIG.NII.GZ');
  await writeVolume(path, volume);
  const [file, plain] = [readFileSync(path), await encodeVolume(volume, { compress: false })];
  expect(gunzipSync(file).equals(plain)).toBe(true);
  expect(inflateRawSync(file.subarray(10, -8)).length).toBe(plain.length);
  expect(largestDifference((await readVolume(path)).data, data)).toBe(0);
});

it("a new volume's qform agrees with its sform, for any rotation and either handedness", () => {
  const angle = fc.oneof(fc.constantFrom(0, 90, 180, 270), fc.double({ min: 0, max: 360, noNaN: true }));
  return fc.assert(
    fc.asyncProperty(fc.tuple(angle, angle, angle), fc.constantFrom(-2, 2), async (angles, slice) => {
      const affine = scalingAffine([0.4, 0.7, slice], [-90, 20, 300]);
      angles.forEach((degrees, axis) => {
        const [cos, sin] = [Math.cos, Math.sin].map((ratio) => ratio((degrees * Math.PI) / 180));
        for (let a = 4 * axis, b = 4 * ((axis + 1) % 3), end = a + 3; a < end; a++, b++) {
          [affine[a], affine[b]] = [cos * affine[a] - sin * affine[b], sin * affine[a] + cos * affine[b]];
        }
      });
      const { source } = await decodeVolumeInfo(
        await encodeVolume(volumeOf(new Uint8Array(1), [1, 1, 1], affine), { compress: false }),
      );
      expect(source).toMatchObject({ qformCode: 1, sformCode: 1 });
      expect(largestDifference(source.sform, affine)).toBeLessThan(1e-6);
      // Near a half turn, three float32 numbers hold a rotation only to about a thousandth.
      expect(cornerGapMm([1, 1, 1], source.qform, affine)).toBeLessThan(2e-3);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('a sheared volume gets no qform', async () => {
  const affine = scalingAffine([1, 1, 1]).fill(0.25, 1, 2);
  const copy = await decodeVolume(await encodeVolume(volumeOf(Int16Array.of(-7), [1, 1, 1], affine)));
  expect(copy).toMatchObject({ affine, data: Int16Array.of(-7), source: { qformCode: 0, sformCode: 1 } });
});

it('a source that no longer describes the grid is not written', async () => {
  const read = await decodeVolume(await encodeVolume(volumeOf(new Uint8Array(2), [2, 1, 1])));
  const affine = scalingAffine([4, 5, 6], [7, 8, 9]);
  expect((await decodeVolume(await encodeVolume({ ...read, affine }))).affine).toEqual(affine);
});

it('what cannot be written is refused, and leaves nothing', async () => {
  const folder = scratchFolder();
  const line = (length) => volumeOf(new Uint8Array(length), [length, 1, 1]);
  await expect(writeVolume(join(folder, 'a.dcm'), line(1))).rejects.toThrow('a.dcm: end the name in one of');
  await expect(writeVolume(join(folder, 'a.nii'), line(40_000))).rejects.toThrow('past the limit');
  await expect(writeFileAtomically(folder, 'text')).rejects.toThrow('it is a folder');
  expect(readdirSync(folder)).toEqual([]);
});

it('a write that fails midway leaves the old file, and one that succeeds keeps its permissions', async () => {
  const folder = scratchFolder();
  const path = join(folder, 'notes.txt');
  await writeFileAtomically(path, '\uFEFFold');
  chmodSync(path, 0o600);
  const { mode } = statSync(path);
  function* fillsTheDisk() {
    yield new Uint8Array(10);
    throw Object.assign(new Error(), { code: 'ENOSPC' });
  }
  await expect(writeFileAtomically(path, fillsTheDisk())).rejects.toThrow(
    'notes.txt: cannot write it: the disk is full',
  );
  expect([readdirSync(folder), await readText(path)]).toEqual([['notes.txt'], 'old']);
  await writeFileAtomically(path, Uint8Array.of(1, 2));
  expect([await readBytes(path), statSync(path).mode]).toEqual([Uint8Array.of(1, 2), mode]);
});

it('a header that cannot be written leaves no file of voxels', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'a.mhd'));
  await expect(writeVolume(join(folder, 'a.mhd'), volumeOf(new Uint8Array(1), [1, 1, 1]))).rejects.toThrow(
    'it is a folder',
  );
  expect(readdirSync(folder)).toEqual(['a.mhd']);
});

it.skipIf(process.platform === 'win32')('a device is not read as text', async () => {
  await expect(readText('/dev/null')).rejects.toThrow('a pipe or a device');
});

it.each([
  ['scans/sub-01.nii.gz', 'sub-01'],
  ['A.NII.GZ', 'A'],
  ['1.2.840.nii', '1.2.840'],
  ['a.seg.nrrd', 'a'],
  ['a.IMG.gz', 'a'],
  ['export/1.2.840.5/', '1.2.840.5'],
  ['x.y/plain', 'plain'],
  ['...nii', '...nii'],
  ['..nii.gz', '..nii.gz'],
])('the case of %s is %s', (path, name) => expect(caseName(path)).toBe(name));
