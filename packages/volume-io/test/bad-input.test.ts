import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { largestDifference, relativeError, scratchFolder } from '@tomokit/testing';
import { isTomokitError, spacingMm } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeVolume, decodeVolumeInfo, encodeVolume } from '../src/index.js';
import { readLabelMap, readVolume, readVolumeInfo } from '../src/node.js';

const fixture = (name: string) => readFileSync(join(import.meta.dirname, 'fixtures', name));
const sound = fixture('scaled.nii');

/** Where each field starts in a NIfTI-1 header, and its type. */
const fields = {
  dim: [40, Int16Array],
  datatype: [70, Int16Array],
  pixdim: [76, Float32Array],
  offset: [108, Float32Array],
  scaling: [112, Float32Array],
  units: [123, Uint8Array],
  codes: [252, Int16Array],
  quaternion: [256, Float32Array],
  sform: [280, Float32Array],
  floats: [352, Float32Array],
};

function edited(changes) {
  const bytes = new Uint8Array(sound);
  for (const [field, values] of Object.entries(changes))
    new fields[field][1](bytes.buffer, fields[field][0]).set(values);
  return bytes;
}

function saved(bytes) {
  const path = join(scratchFolder(), 'scan.nii.gz');
  writeFileSync(path, bytes);
  return path;
}

const wrongChecksum = gzipSync(sound);
wrongChecksum[wrongChecksum.length - 6] ^= 1;
const floatsWith = (value) => edited({ dim: [3, 2, 3, 2], datatype: [16], floats: [value] });

describe('one clear error, from bytes and from files', () => {
  it.each([
    ['the file is empty', new Uint8Array(0)],
    ['too short for a NIfTI header', sound.subarray(0, 200)],
    ['too short for a NIfTI header', fixture('nifti2-qform-only.nii').subarray(0, 400)],
    ['holds 47 of its 48 bytes', sound.subarray(0, -1)],
    ['truncated or damaged', gzipSync(sound).subarray(0, -20)],
    ['truncated or damaged', gzipSync(sound).subarray(0, -4)],
    ['truncated or damaged', wrongChecksum],
    ['a 4D image (4×3×1×2)', edited({ dim: [4, 4, 3, 1, 2] })],
    ['its size is 4×-3×2', edited({ dim: [3, 4, -3, 2] })],
    ['it gives 0 dimensions', edited({ dim: [0] })],
    ['past the limit', edited({ dim: [3, 30_000, 30_000, 30_000] })],
    ['past the limit', edited({ dim: [3, 1024, 1024, 1024], datatype: [16] })],
    ['over 1 MiB more', gzipSync(Buffer.concat([sound, Buffer.alloc(2 ** 23)]))],
    ['puts the voxels at byte 100', edited({ offset: [100] })],
    ['puts the voxels at byte NaN', edited({ offset: [NaN] })],
    ['RGB colours', edited({ datatype: [128] })],
    ['intercept is NaN', edited({ scaling: [2, NaN] })],
    ['sform is not finite', edited({ codes: [0, 1], sform: [1, 0, 0, NaN] })],
    ['sform is singular', edited({ codes: [0, 1], sform: [1, 2, 3, 0, 2, 4, 6, 0] })],
    ['qform is not finite', edited({ codes: [1, 0], quaternion: [1, 1, 1] })],
    ['qform is singular', edited({ codes: [1, 0], pixdim: [1, 0] })],
    ['in metres, which makes a voxel 500 mm wide', edited({ units: [1] })],
    ['1 of the 12 voxels are NaN or infinite', floatsWith(NaN)],
    ['1 of the 12 voxels are NaN or infinite', floatsWith(-Infinity)],
    ['an archive', Buffer.from('PK\x03\x04')],
    ['bzip2, xz or zstd', Buffer.from('BZh91AY')],
    ['gzip twice', gzipSync(gzipSync(sound))],
    ['a Git LFS pointer', Buffer.from('version https://git-lfs.github.com/spec/v1')],
    ['not a NIfTI, NRRD, MetaImage or DICOM file', Buffer.alloc(999, 'text')],
  ])('%#: %s', async (words, bytes) => {
    await expect(decodeVolume(bytes)).rejects.toThrow(words);
    const file = saved(bytes);
    await expect(readVolume(file)).rejects.toMatchObject({
      name: 'TomokitError',
      file,
      message: expect.stringContaining(words),
    });
  });

  it('for a missing file, a folder and fractional labels', async () => {
    const folder = scratchFolder();
    await expect(readVolume(join(folder, 'a.nii'))).rejects.toThrow(
      'a.nii: cannot read it: there is no such file',
    );
    await expect(readVolumeInfo(folder)).rejects.toThrow('this is a folder');
    await expect(readLabelMap(saved(edited({ scaling: [0.5, 0] })))).rejects.toThrow(
      'scan.nii.gz: labels are whole numbers',
    );
  });

  it('or a volume that can be written, whatever bytes of the header change', () => {
    const changes = fc.array(fc.tuple(fc.nat(351), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), {
      maxLength: 12,
    });
    return fc.assert(
      fc.asyncProperty(fc.noBias(changes), async (pairs) => {
        const bytes = new Uint8Array(sound);
        for (const [at, value] of pairs) bytes[at] = value;
        const result = await decodeVolume(bytes).catch((error) => error);
        if (result instanceof Error) return isTomokitError(result);
        const copy = await decodeVolume(await encodeVolume(result, { compress: false }));
        expect(copy.data).toEqual(result.data);
        expect(relativeError(copy.affine, result.affine)).toBeLessThan(1e-6);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('odd but readable', () => {
  it.each([
    ['a time axis of 0', edited({ dim: [4, 4, 3, 2, 0] })],
    ['junk in unused dimensions', edited({ dim: [3, 4, 3, 2, 9, 9] })],
    ['a voxel offset of 0', edited({ offset: [0] })],
    ['padding', Buffer.concat([sound, Buffer.alloc(512)])],
    ['several gzip members', Buffer.concat([gzipSync(sound.subarray(0, 99)), gzipSync(sound.subarray(99))])],
    ['a damaged qform beside a sound sform', edited({ quaternion: [NaN] })],
  ])('%s', async (_, bytes) => {
    const { data, size, affine } = await decodeVolume(sound);
    expect(await readVolume(saved(bytes))).toMatchObject({ data, size, affine });
  });

  it('micrometres become millimetres, and go back on writing', async () => {
    const bytes = edited({ units: [3] });
    const volume = await decodeVolume(bytes);
    expect(largestDifference(spacingMm(volume.affine), [0.0005, 0.0008, 0.002])).toBeLessThan(1e-9);
    expect((await decodeVolumeInfo(bytes)).findings).toMatchObject([{ code: 'units' }]);
    const written = await encodeVolume(volume, { compress: false });
    expect([written[123], written.subarray(252, 328)]).toEqual([3, bytes.subarray(252, 328)]);
  });

  it('NaN is filled on request', async () => {
    expect((await decodeVolume(floatsWith(NaN), { fillNonFinite: -5 })).data[0]).toBe(-5);
  });

  it('the header is read without the voxels, and a file that is cut short is still found', async () => {
    const large = Buffer.concat([
      edited({ dim: [3, 128, 128, 32] }).subarray(0, 352),
      Buffer.alloc(2 ** 20, 7),
    ]);
    const zipped = gzipSync(large, { level: 0 });
    zipped[2 ** 19] ^= 1;
    expect((await readVolumeInfo(saved(zipped))).size).toEqual([128, 128, 32]);
    expect((await decodeVolumeInfo(zipped.subarray(0, 2 ** 17))).size).toEqual([128, 128, 32]);
    for (const file of [large, zipped])
      await expect(readVolumeInfo(saved(file.subarray(0, -99)))).rejects.toThrow('truncated');
  });
});
