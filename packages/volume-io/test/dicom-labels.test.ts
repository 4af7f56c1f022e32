import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  dataPath,
  describeWithData,
  dicomSegmentation,
  dicomSlices,
  dicomStructureSet,
  saveDicom,
  scratchFolder,
} from '@tomokit/testing';
import { createRandom, drawUniform, reorientLike, toClosestRas } from '@tomokit/volume';
import { describe, expect, it } from 'vitest';
import { decodeLabelFiles } from '../src/browser.js';
import { readLabelMap, readSegmentation, readVolume, readVolumeInfo, writeVolume } from '../src/node.js';

const frameOfReference = '2.25.7';
const none = [0, 0, 0, 0, 0, 0];

/** The labels lie where they cannot find the scan by themselves. */
function saved(labels, heights = [0, 2, 4], fields = {}) {
  const root = scratchFolder();
  const scan = saveDicom(join(root, 'scan'), dicomSlices(heights, { frameOfReference, ...fields }));
  const path = join(saveDicom(join(root, 'far/away'), [labels]), 'IM1');
  const findings = [];
  const read = (options?) =>
    readSegmentation(path, { scan, onFinding: ({ code }) => findings.push(code), ...options });
  const values = async (options?) => (await read(options)).layers.map(({ data }) => [...data]);
  return { root, scan, path, findings, read, values };
}

const voxelsOf = ({ layers, segments }) =>
  segments.map(({ label, layer }) => layers[layer].data.reduce((sum, value) => sum + +(value === label), 0));

describe('a Segmentation', () => {
  const frames = [
    [2, 4, [1, 1, 1, 1, 0, 0]],
    [1, 4, [0, 1, 0, 0, 0, 1]],
    [2, 0, [0, 0, 1, 0, 0, 0]],
  ];
  const overlapping = dicomSegmentation(['tumour', 'liver', 'spleen'], frames, { frameOfReference });
  const expected = [
    [0, 0, 2, 0, 0, 0, ...none, 2, 2, 2, 2, 0, 0],
    [...none, ...none, 0, 1, 0, 0, 0, 1],
  ];

  it('has frames in any order and across bytes, and the smaller of two segments above', async () => {
    const { read, values, scan, path } = saved(overlapping);
    expect(await values()).toEqual(expected);
    expect((await read()).segments.map(Object.values)).toEqual([
      ['tumour', 1, 1],
      ['liver', 2, 0],
      ['spleen', 3, 0],
    ]);
    await expect(readLabelMap(path, { scan })).rejects.toThrow('2 layers');
    const { layers, segments } = await read();
    await writeVolume(`${path}.seg.nrrd`, layers[0], { segments, above: layers.slice(1) });
    expect(await readSegmentation(`${path}.seg.nrrd`)).toEqual({ layers, segments });
    await expect(readVolume(path)).rejects.toThrow('is no scan');
    const files = (all) => all.map((bytes, i) => new File([bytes], `${i}`));
    const dropped = await decodeLabelFiles(files([overlapping]), { scan: files(dicomSlices([0, 2, 4])) });
    expect(dropped).toEqual(await read());
  });

  it('goes on a converted scan of any axis order, or keeps its own grid', async () => {
    const { root, scan, read, path } = saved(dicomSegmentation(['a', 'b'], frames, { thickness: 2 }));
    const upright = toClosestRas(await readVolume(scan));
    await writeVolume(join(root, 'scan.nii'), upright);
    const { layers } = await read();
    expect((await read({ scan: join(root, 'scan.nii') })).layers[1].data).toEqual(
      reorientLike(layers[1], upright).data,
    );
    expect((await readSegmentation(path)).layers).toEqual(layers);
  });

  it.each([
    [
      'fractions',
      { segmentationType: 'FRACTIONAL', bits: 8, mostFraction: 100 },
      [0, 49, 50, 100, 1, 0],
      [0, 0, 1, 1, 0, 0],
    ],
    ['a label map', { segmentationType: 'LABELMAP', bits: 8 }, [0, 2, 2, 1, 0, 1], [0, 2, 2, 1, 0, 1]],
    [
      'mirrored frames',
      { orientation: [-1, 0, 0, 0, -1, 0], corner: [-4, 7.8] },
      [1, 1, 0, 0, 0, 0],
      [0, 0, 0, 0, 1, 1],
    ],
    [
      'transposed frames',
      { orientation: [0, 1, 0, 1, 0, 0], rows: 3, columns: 2, spacing: [0.5, 0.8] },
      [1, 1, 1, 0, 0, 0],
      [1, 1, 0, 1, 0, 0],
    ],
    ['cropped frames', { corner: [-4.5, 7.8] }, [1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 0]],
  ])('holds %s', async (_, fields, stored, wanted) => {
    expect(await saved(dicomSegmentation(['a', 'b'], [[1, 2, stored]], fields)).values()).toEqual([
      [...none, ...wanted, ...none],
    ]);
  });

  it('fills the planes between uneven slices, and keeps a frame whose slice the scan lacks', async () => {
    const one = [1, 0, 0, 0, 0, 0];
    const firsts = async (at, heights) =>
      (await saved(dicomSegmentation(['a'], [[1, at, one]]), heights).values())[0]
        .filter((_, i) => i % 6 === 0)
        .join('');
    expect(await firsts(5, [0, 1, 2, 5, 8])).toBe('000011100');
    expect(await firsts(3, [0, 1, 2, 4, 5])).toBe('000100');
  });

  it('is refused on another scan, whatever the grid', async () => {
    const sibling = saved(overlapping, [0, 2, 4], { number: 3 });
    await expect(sibling.read()).rejects.toThrow('another scan, which has the same frame');
    expect(await sibling.values({ resample: true })).toEqual(expected);
    for (const fields of [{ frameOfReference: '2.25.8' }, { study: '2.25.9', frameOfReference: undefined }])
      await expect(saved(overlapping, [0, 2, 4], fields).read({ resample: true })).rejects.toThrow(
        'another scan',
      );
  });

  it('needs resampling between slices, and says what a short scan cuts off', async () => {
    const between = saved(dicomSegmentation(['a'], [[1, 1.2, [1, 0, 0, 0, 0, 0]]], { thickness: 2 }));
    await expect(between.read()).rejects.toMatchObject({ code: 'grid-mismatch' });
    expect(await between.values({ resample: true })).toEqual([[...none, 1, 0, 0, 0, 0, 0, ...none]]);
    const short = saved(overlapping, [-2, 0, 2]);
    expect([voxelsOf(await short.read()), short.findings]).toEqual([[0, 1, 0], ['outside']]);
  });

  it('keeps every file of several, though they have one name and each needs resampling', async () => {
    const files = [
      ['a', 0.8],
      ['b', 3.2],
    ].map(([name, at], i) => {
      const fields = { thickness: 2, frameOfReference, uid: `2.25.9${i}` };
      return new File([dicomSegmentation([name], [[1, at, [1, 0, 0, 0, 0, 0]]], fields)], '1-1.dcm');
    });
    const scan = dicomSlices([0, 2, 4], { frameOfReference }).map((bytes, i) => new File([bytes], `${i}`));
    const { layers } = await decodeLabelFiles(files, { scan, resample: true });
    expect(layers.map(({ data }) => [...data])).toEqual([[1, 0, 0, 0, 0, 0, ...none, 2, 0, 0, 0, 0, 0]]);
  });

  it("stars the patient in a segment's name", async () => {
    const named = dicomSegmentation(['liver of QUIXOTE MRN0042', 'Colon'], frames, { name: 'Colon^Quixote' });
    expect((await saved(named).read()).segments.map(({ name }) => name)).toEqual(['liver of * *', 'Colon']);
  });
});

describe('an RT Structure Set', () => {
  const plane = { rows: 12, columns: 12, spacing: [1, 1], pixels: Array(144).fill(0) };
  /** Round the pixels from `first` to `last`. */
  const square = (first, last, z) =>
    [
      [first - 0.5, first - 0.5],
      [last + 0.5, first - 0.5],
      [last + 0.5, last + 0.5],
      [first - 0.5, last + 0.5],
    ].map(([x, y]) => [x - 5, y + 7, z]);
  const regions = {
    ring: [square(1, 9, 2), square(3, 7, 2), square(5, 5, 2), square(1, 9, 2)],
    keyhole: [[...square(0, 4, 4), square(0, 4, 4)[0], ...square(2, 2, 4), square(2, 2, 4)[0]]],
    isocentre: [[[0, 9, 1]]],
    skipping: [square(1, 2, 0), square(1, 2, 4.04)],
  };

  it.each([false, true])('has holes, islands and overlaps (implicit: %s)', async (implicit) => {
    const { read, findings } = saved(dicomStructureSet(regions, { implicit }), [0, 2, 4], plane);
    const found = await read();
    expect(found.segments.map(({ name }) => name)).toEqual(['ring', 'keyhole', 'skipping']);
    expect([voxelsOf(found), findings]).toEqual([[81 - 25 + 1, 24, 8], ['skipped-slices']]);
  });

  it('fills the pixels whose centres a polygon holds, on oblique and tilted slices', async () => {
    const random = createRandom(3);
    const [across, down] = [
      [0.8, 0.6, 0],
      [-0.48, 0.64, 0.6],
    ];
    for (let round = 0; round < 5; round++) {
      const corners = Array.from({ length: 7 }, () => [0, 1].map(() => drawUniform(random, -0.4, 11.4)));
      const points = corners.map(([x, y]) => [-5, 7, 2].map((mm, i) => mm + x * across[i] + y * down[i]));
      const { values } = saved(dicomStructureSet({ a: [points] }), [0, 2, 4], {
        ...plane,
        orientation: [...across, ...down],
      });
      // By the winding angle, which is odd within.
      const isWithin = (x, y) => {
        const angles = corners.map(([cx, cy]) => Math.atan2(cy - y, cx - x));
        const turns = angles.map((angle, i) => (angle - angles.at(i - 1)) / (2 * Math.PI));
        return Math.abs(turns.reduce((sum, turn) => sum + Math.round(turn), 0)) % 2;
      };
      expect((await values())[0].slice(144, 288)).toEqual(
        plane.pixels.map((_, at) => isWithin(at % 12, Math.floor(at / 12))),
      );
    }
  });

  it('needs its scan, and is resampled from planes of its own', async () => {
    const fine = saved(dicomStructureSet({ a: [1, 2, 3].map((z) => square(1, 3, z)) }), [0, 2.1, 4.2], plane);
    await expect(readVolumeInfo(fine.path)).rejects.toThrow('its scan is not beside it');
    await expect(fine.read()).rejects.toThrow('between');
    expect(voxelsOf(await fine.read({ resample: true }))).toEqual([9]);
  });

  it('gives a clear error wherever it or a Segmentation is cut', async () => {
    const whole = [
      dicomStructureSet(regions),
      dicomSegmentation(['a'], [[1, 2, Array(144).fill(1)]], { ...plane, pixels: Buffer.alloc(18, 255) }),
    ];
    for (const bytes of whole) {
      const { path, read } = saved(bytes, [0, 2, 4], plane);
      await read();
      for (let length = bytes.length - 1; length > 130; length -= 23) {
        writeFileSync(path, bytes.subarray(0, length));
        await expect(read(), `${length}`).rejects.toMatchObject({ name: 'TomokitError' });
      }
    }
  });
});

describeWithData("other programs' labels", () => {
  const at = (path) => dataPath('formats/dicom-labels', path);

  it.each([
    ['seg/liver.dcm', 'seg/ref/liver_seg.nrrd', 107_098],
    ['rtstruct/RS.dcm', 'rtstruct/reference_mask.nii.gz', 8862],
  ])('%s finds its scan, and equals its mask', async (file, mask, voxels) => {
    const found = await readSegmentation(at(file));
    expect(voxelsOf(found)).toEqual([voxels]);
    const { data } = reorientLike(await readLabelMap(at(mask)), found.layers[0]);
    expect(data.findIndex((value, i) => !value !== !found.layers[0].data[i])).toBe(-1);
  });

  it('overlapping segments are whole, with their scan or without', async () => {
    const alone = join(
      saveDicom(join(scratchFolder(), 'a'), [readFileSync(at('seg/partial_overlaps.dcm'))]),
      'IM1',
    );
    for (const options of [{}, { scan: at('seg/ct') }])
      expect(voxelsOf(await readSegmentation(alone, options))).toEqual([9602, 11_888, 10_743, 6693, 4713]);
    await expect(readSegmentation(alone, { scan: at('rtstruct/mr') })).rejects.toThrow('another scan');
  });
});
