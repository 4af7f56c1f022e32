import { readFileSync } from 'node:fs';
import { dataPath, describeWithData, dicomSlices } from '@tomokit/testing';
import { cropVolume } from '@tomokit/volume';
import { readSegmentation } from '@tomokit/volume-io/node';
import { expect, it, vi } from 'vitest';
import { cielabOf } from '../src/cielab.js';
import { encodeDicomResults, termsOfName } from '../src/index.js';
import { exported, regions, sources } from './cases.js';

it.each(Object.entries(sources))(
  "%s: the labels come back on the source's slices, under the patient's name",
  async (_, [files, name]) => {
    const { source, segmentation, report, onSlice, expected } = await exported(files);
    const { layers, segments } = await readSegmentation(segmentation);
    expect(source.slices.map((slice) => onSlice(slice, layers[0].data))).toEqual(expected);
    expect(segments.map((segment) => segment.name.slice(0, 11))).toEqual([
      'kidney_left',
      'aneurysm',
      'Größe   腫瘍 ',
      'kidney_cyst',
    ]);
    for (const file of [segmentation, report]) expect(readFileSync(file, 'utf8')).toContain(name);
  },
);

it('a region is one segment, which overlaps those inside it', async () => {
  const { source, labels } = await exported(sources.axial[0]);
  const all = { label: regions[0].label, labels: regions.map(({ label }) => label), name: 'all' };
  const { segmentation } = await exported(sources.axial[0], { named: [all, ...regions] });
  const { layers, segments } = await readSegmentation(segmentation);
  const [{ label, layer }] = segments;
  expect(layers[layer].data.filter((one) => one === label)).toHaveLength(labels.data.filter(Boolean).length);
  expect([segments.length, layers.length, layers[0].size]).toEqual([5, 2, source.size]);
});

it('an empty result is a blank Segmentation, and a report that says so', async () => {
  const { segmentation, report } = await exported(sources.axial[0], { isEmpty: true, named: [] });
  expect((await readSegmentation(segmentation)).layers[0].data.some(Boolean)).toBe(false);
  expect(readFileSync(report, 'latin1')).toContain('The model found nothing');
});

it("logs nothing of a scanner's faulty values, and refuses what cannot be right", async () => {
  const warn = vi.spyOn(process.stderr, 'write');
  const { source, labels } = await exported(
    dicomSlices([0, 1, 2], { id: 'MRN'.repeat(30), study: `2.25.${'1'.repeat(70)}` }),
  );
  expect(warn).not.toHaveBeenCalled();
  warn.mockRestore();
  const options = { regions, algorithm: { name: 'a', version: '1' } };
  expect(() => encodeDicomResults(source, labels, { ...options, regions: regions.slice(2) })).toThrow(
    'no region names label 2',
  );
  expect(() =>
    encodeDicomResults(source, cropVolume(labels, { start: [0, 0, 0], size: [2, 2, 2] }), options),
  ).toThrow('grids differ');
  await expect(exported(dicomSlices([0, 1, 2], { uid: undefined }))).rejects.toThrow('lack their UIDs');
});

it('codes only what it knows', () => {
  const words = (name) =>
    ['type', 'site', 'side'].flatMap((key) => termsOfName(name)[key]?.meaning ?? []).join();
  expect(
    [
      'Left Kidney',
      'kidneys',
      'rib_right_11',
      'vertebrae_T1',
      'kidney_cyst_left',
      'liver tumour',
      'no tumour',
      'constructor',
    ].map(words),
  ).toEqual([
    ...[
      'Kidney,Left',
      'Kidney',
      'Eleventh rib,Right',
      'T1 vertebra',
      'Cyst,Kidney,Left',
      'Neoplasm,Liver',
      'Tissue',
      'Tissue',
    ],
  ]);
});

it('gives red the CIELab of colour tables', () => {
  const [l, a, b] = cielabOf([1, 0, 0]);
  expect([l / 655.35, a / 257 - 128, b / 257 - 128].map((n) => n.toFixed(1))).toEqual([
    '53.2',
    '80.1',
    '67.2',
  ]);
});

describeWithData("TotalSegmentator's structures", () => {
  it('have codes of their own, but for the discs', () => {
    const { classes } = JSON.parse(
      readFileSync(dataPath('golden/nnunet/totalsegmentator/tasks.json'), 'utf8'),
    );
    const names = [...new Set(['total', 'total_mr'].flatMap((task) => Object.values(classes[task])))];
    expect(names.filter((name) => termsOfName(name).type.meaning === 'Tissue')).toEqual([
      'intervertebral_discs',
    ]);
    expect(new Set(names.map((name) => JSON.stringify(termsOfName(name)))).size).toBe(names.length);
  });
});
