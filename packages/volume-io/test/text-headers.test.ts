import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync, gzipSync } from 'node:zlib';
import { scratchFolder } from '@tomokit/testing';
import { describe, expect, it } from 'vitest';
import { decodeSegmentation, decodeVolume, decodeVolumeInfo } from '../src/index.js';
import { readVolume } from '../src/node.js';
import { volumeFiles } from '../src/node/internal.js';

const data = Int16Array.of(1, -2, 3, 400, 5, 6, 7, 8);
const raw = Buffer.from(data.buffer);
const affine = Float64Array.of(-2, 0, 0, -10, 0, -3, 0, -20, 0, 0, 4, 30, 0, 0, 0, 1);

const linesOf = (fields, separator) =>
  Object.entries(fields)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}${separator}${value}\n`))
    .join('');

function nrrd(changes = {}, body = raw, pairs = {}) {
  const fields = {
    type: 'short',
    dimension: 3,
    sizes: '2 2 2',
    space: 'left-posterior-superior',
    'space directions': '(2,0,0) (0,3,0) (0,0,4)',
    'space origin': '(10,20,30)',
    endian: 'little',
    encoding: 'raw',
    ...changes,
  };
  return Buffer.concat([
    Buffer.from(`NRRD0005\n# a: note\n${linesOf(fields, ': ')}${linesOf(pairs, ':=')}\n`),
    Buffer.from(body),
  ]);
}

function meta({ ElementDataFile = 'LOCAL', ...changes } = {}, body = raw) {
  const fields = {
    NDims: 3,
    DimSize: '2 2 2',
    TransformMatrix: '1 0 0 0 1 0 0 0 1',
    ElementSpacing: '2 3 4',
    Offset: '10 20 30',
    ElementType: 'MET_SHORT',
    ...changes,
    ElementDataFile,
  };
  return Buffer.concat([Buffer.from(linesOf(fields, ' = ')), Buffer.from(body)]);
}

const fromWindows = (header) => Buffer.concat([Buffer.from(`\uFEFF${header}`.replaceAll('\n', '\r\n')), raw]);
const noDirections = { space: undefined, 'space directions': undefined, 'space origin': undefined };

function saved(bytes, name = 'scan.nii', folder = scratchFolder()) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

describe('one volume, stated in many ways and under a wrong name', () => {
  it.each([
    [
      'RAS',
      nrrd({ space: 'RAS', 'space directions': '(-2,0,0) (0,-3,0) (0,0,4)', 'space origin': '(-10,-20,30)' }),
    ],
    [
      'LAS',
      nrrd({
        space: 'LAS',
        'space directions': '(2, 0, 0)\t(0, -3, 0) (0,0,4)',
        'space origin': '(10,-20,30)',
      }),
    ],
    [
      'centimetres',
      nrrd({
        'space units': '"cm" "cm" "cm"',
        'space directions': '(.2,0,0) (0,.3,0) (0,0,.4)',
        'space origin': '(1,2,3)',
      }),
    ],
    ['spacings', nrrd({ ...noDirections, spacings: '2 3 4', 'axis mins': '9 18.5 28' })],
    ['an extent', nrrd({ ...noDirections, 'axis mins': '9 18.5 28', 'axis maxs': '13 24.5 36' })],
    ['spacings and an origin', nrrd({ 'space directions': undefined, spacings: '2 3 4' })],
    ['MetaImage in centimetres', meta({ DistanceUnits: 'cm', ElementSpacing: '.2 .3 .4', Offset: '1 2 3' })],
    ["C's spelling", nrrd({ type: 'signed short int' })],
    ['big-endian NRRD', nrrd({ endian: 'big' }, Buffer.from(raw).swap16())],
    ['text', nrrd({ encoding: 'ASCII' }, '1 -2,3\r\n4e2\t5 6 7 8')],
    [
      'skipped bytes in gzip',
      nrrd({ encoding: 'gz', byteskip: 3 }, gzipSync(Buffer.concat([Buffer.from('abc'), raw]))),
    ],
    [
      'a list of one',
      nrrd({ dimension: 4, sizes: '1 2 2 2', 'space directions': 'none (2,0,0) (0,3,0) (0,0,4)' }),
    ],
    ['NRRD from Windows', fromWindows(nrrd({}, ''))],
    ['MetaImage from Windows', fromWindows(meta({}, ''))],
    [
      'older names',
      meta({ Offset: undefined, Position: '10 20 30', ElementSpacing: undefined, ElementSize: '2 3 4' }),
    ],
    ['big-endian MetaImage', meta({ ElementByteOrderMSB: 'True' }, Buffer.from(raw).swap16())],
    ['voxels at the end', meta({ HeaderSize: -1 }, Buffer.concat([Buffer.from('abc'), raw]))],
    ['zlib without a size', meta({ CompressedData: 'True' }, deflateSync(raw))],
    ['MetaImage text', meta({ BinaryData: 'False' }, data.join(' '))],
  ])('%s', async (_, bytes) => {
    for (const volume of [await decodeVolume(bytes), await readVolume(saved(bytes))])
      expect(volume).toMatchObject({ data, size: [2, 2, 2], affine });
  });

  it('a file that names no anatomical space says so', async () => {
    for (const bytes of [
      nrrd({ ...noDirections, spacings: '2 3 4' }),
      nrrd({ space: 'scanner-xyz' }),
      meta({ TransformMatrix: undefined }),
    ])
      expect((await decodeVolumeInfo(bytes)).findings).toMatchObject([{ code: 'no-orientation' }]);
  });

  it.each([
    ['no-spacing', nrrd(noDirections)],
    ['no-spacing', meta({ ElementSpacing: undefined })],
    ['orientations-differ', meta({ AnatomicalOrientation: 'LPI' })],
  ])('%#: says %s', async (code, bytes) => {
    expect((await decodeVolumeInfo(bytes)).findings.at(-1)).toMatchObject({ code });
  });

  it("MetaImage's intensity function is applied", async () => {
    const scaled = meta({ ElementToIntensityFunctionSlope: 2, ElementToIntensityFunctionOffset: -1024 });
    expect([...(await decodeVolume(scaled)).data]).toEqual([...data].map((value) => 2 * value - 1024));
  });

  it.each([
    [
      [-2, 400, 6, 8],
      nrrd({ dimension: 4, sizes: '2 2 1 2', 'space directions': 'none (2,0,0) (0,3,0) (0,0,4)' }),
    ],
    [
      [5, 6, 7, 8],
      nrrd({ dimension: 4, sizes: '2 1 2 2', 'space directions': '(2,0,0) (0,3,0) (0,0,4) none' }),
    ],
    [
      [5, 6, 7, 8],
      meta({
        NDims: 4,
        DimSize: '2 1 2 2',
        TransformMatrix: undefined,
        ElementSpacing: '2 3 4 1',
        Offset: undefined,
      }),
    ],
  ])('%#: a 4D file gives the volume that is asked for', async (values, bytes) => {
    await expect(decodeVolume(bytes)).rejects.toThrow('--volume 0');
    expect([...(await readVolume(saved(bytes), { volume: 1 })).data]).toEqual(values);
    await expect(decodeVolume(bytes, { volume: 2 })).rejects.toThrow('there is no volume 2');
  });

  it('before Slicer 4.11, each segment is a layer', async () => {
    const fields = {
      dimension: 4,
      sizes: '2 1 2 2',
      type: 'uchar',
      'space directions': 'none (2,0,0) (0,3,0) (0,0,4)',
    };
    const pairs = { Segment0_Name: 'Côte: 1', Segment1_Name: 'liver' };
    const { layers, segments } = await decodeSegmentation(nrrd(fields, [1, 0, 1, 1, 0, 1, 0, 0], pairs));
    expect(layers.map((layer) => [...layer.data])).toEqual([
      [1, 1, 0, 0],
      [0, 1, 1, 0],
    ]);
    expect(segments).toEqual([
      { name: 'Côte: 1', label: 1, layer: 0 },
      { name: 'liver', label: 1, layer: 1 },
    ]);
  });
});

describe('one clear error, from bytes and from files', () => {
  const bomb = Buffer.alloc(2 ** 23);
  const fourAxes = { dimension: 4, sizes: '2 2 1 2', 'space directions': 'none (2,0,0) (0,3,0) (0,0,4)' };
  it.each([
    ['holds 15 of its 16 bytes', nrrd().subarray(0, -1)],
    ['holds 15 of its 16 bytes', meta().subarray(0, -1)],
    ['may be truncated', nrrd().subarray(0, 40)],
    ['may be truncated', meta().subarray(0, 40)],
    ['truncated or damaged', nrrd({ encoding: 'gzip' }, gzipSync(raw).subarray(0, -9))],
    ['truncated or damaged', meta({ CompressedData: 'True' }, deflateSync(raw).subarray(0, -9))],
    ['holds 3 of its 8 values', nrrd({ encoding: 'text' }, '1 2 3')],
    ['"70000", which is no int16', nrrd({ encoding: 'text' }, '70000')],
    ['over 1 MiB more', nrrd({ encoding: 'gzip' }, gzipSync(bomb))],
    ['over 1 MiB more', meta({ CompressedData: 'True' }, deflateSync(bomb))],
    ['past the limit (2 GiB', nrrd({ sizes: '30000 30000 30000' })],
    ['past the limit (2 GiB', meta({ DimSize: '2 2 1e300' })],
    ['past the limit of 4 MiB', Buffer.from('NRRD0004\n'.padEnd(2 ** 23, 'x'))],
    ['"sizes" is "2 -2 2"', nrrd({ sizes: '2 -2 2' })],
    ['geometry is not finite', nrrd({ 'space origin': '(nan,0,0)' })],
    ['geometry is singular', meta({ ElementSpacing: '2 0 4' })],
    ['numbers with decimal points', meta({ ElementSpacing: '0,5 0,5 1' })],
    ['no "endian"', nrrd({ endian: undefined })],
    ['a 4D image (2×2×1×2)', nrrd(fourAxes)],
    ['colours or vectors', nrrd({ ...fourAxes, kinds: '2-vector domain domain domain' })],
    ['colours or vectors of 3', meta({ ElementNumberOfChannels: 3 })],
    ['several files', nrrd({ 'data file': 'slice%03d.raw 1 2 1' })],
    ['are NaN or infinite', nrrd({ type: 'float', encoding: 'text' }, '1 2 3 4 5 6 7 nan')],
  ])('%#: %s', async (words, bytes) => {
    await expect(decodeVolume(bytes)).rejects.toThrow(words);
    const file = saved(bytes);
    await expect(readVolume(file)).rejects.toMatchObject({ file, message: expect.stringContaining(words) });
  });
});

describe.each([
  ['scan.nhdr', (name) => nrrd({ 'data file': name }, '')],
  ['scan.mhd', (name) => meta({ ElementDataFile: name }, '')],
])('%s reads only in its own folder', (headerName, headerFor) => {
  function layOut() {
    const root = scratchFolder();
    const folder = join(root, 'case');
    mkdirSync(join(folder, 'voxels'), { recursive: true });
    mkdirSync(`${folder}-2`);
    const outside = saved(raw, 'other.raw', root);
    saved(raw, 'other.raw', `${folder}-2`);
    saved(raw, 'voxels/a b.raw', folder);
    symlinkSync(outside, join(folder, 'link.raw'));
    symlinkSync(root, join(folder, 'up'));
    return { root, folder, outside, header: (name) => saved(headerFor(name), headerName, folder) };
  }

  it('and refuses paths and links that lead out', async () => {
    const { outside, header } = layOut();
    for (const name of [
      outside,
      '../other.raw',
      '..\\other.raw',
      '../case-2/other.raw',
      'link.raw',
      'up/other.raw',
    ])
      await expect(readVolume(header(name))).rejects.toThrow('outside its folder');
    await expect(readVolume(header('lost.raw'))).rejects.toThrow('"lost.raw", is missing');
  });

  it('or below it, also through a link to that folder', async () => {
    const { root, folder, header } = layOut();
    const path = header('.\\voxels\\a b.raw');
    expect(await volumeFiles(path)).toEqual([path, join(folder, 'voxels/a b.raw')]);
    symlinkSync(folder, join(root, 'alias'));
    expect((await readVolume(join(root, 'alias', headerName))).data).toEqual(data);
  });
});

it('an .img that links out of its folder is refused', async () => {
  const fixture = (name) => join(import.meta.dirname, 'fixtures/formats', name);
  const header = saved(readFileSync(fixture('analyze.hdr')), 'a.hdr');
  symlinkSync(fixture('analyze.img'), header.replace(/hdr$/, 'img'));
  await expect(readVolume(header)).rejects.toThrow('outside its folder');
});
