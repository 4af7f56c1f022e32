import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { createRandom, drawIndex, labelMapOn, voxelCount } from '@tomokit/volume';
import { readDicomSource } from '@tomokit/volume-io/node';
import { encodeDicomResults, sacQuantities, structureQuantities } from '../src/index.js';

const pixels = (count) => Array.from({ length: count }, (_, i) => i);
// 35 pixels, so that frames start within a byte.
const plane = {
  rows: 5,
  columns: 7,
  pixels: pixels(35),
  frameOfReference: '2.25.7',
  samples: 1,
  photometric: 'MONOCHROME2',
};
const heights = [0, 2, 4, 6, 8];
const bytes = (hex) => Buffer.from(hex, 'hex');

/** Each has its files, and the patient's name as it should be read. */
export const sources = {
  axial: [dicomSlices(heights, { ...plane, birthDate: 'REMOVED' }), 'Quixote^Jane'],
  oblique: [
    dicomSlices(heights, (z) => ({
      ...plane,
      ...{
        modality: 'MR',
        sopClass: '1.2.840.10008.5.1.4.1.1.4',
        characterSet: 'ISO_IR 100',
        name: 'Müller^Zoë',
      },
      orientation: [0.8, 0.6, 0, -0.48, 0.64, 0.6],
      position: [0.36 * z - 5, 7 - 0.48 * z, 0.8 * z].map((mm) => mm.toFixed(3)),
    })),
    'Müller^Zoë',
  ],
  tilted: [
    dicomSlices(heights, {
      ...plane,
      orientation: [1, 0, 0, 0, 0.96, -0.28],
      characterSet: ['', 'ISO 2022 IR 87'],
      name: bytes('59616d6164615e5461726f753d1b24423b3345441b28425e1b244242404f3a1b2842'),
    }),
    'Yamada^Tarou=山田^太郎',
  ],
  uneven: [
    dicomSlices([0, 1, 2, 4.5, 7, 12.3], { ...plane, characterSet: 'ISO_IR 144', name: bytes('bbeedae1') }),
    'Люкс',
  ],
  enhanced: [
    dicomSlices([0], {
      ...{
        ...plane,
        sopClass: '1.2.840.10008.5.1.4.1.1.2.1',
        position: undefined,
        frames: 4,
        pixels: pixels(140),
      },
      frameGroups: [6, 0, 4, 2].map((z) => ({ positionGroup: [{ position: [-5, 7, z] }] })),
    }),
    'Quixote^Jane',
  ],
};

const line = (lengthMm) => ({
  lengthMm,
  ends: [
    [1, 2, 3],
    [1, 2, 3 + lengthMm],
  ],
});
const intensity = {
  mean: 61.25,
  sd: 1 / 3,
  min: -80,
  p5: 2,
  p25: 40,
  median: 60,
  p75: 80,
  p95: 110,
  max: 150,
};
export const regions = [
  { label: 1, name: 'spleen' },
  {
    label: 2,
    name: 'kidney_left',
    quantities: structureQuantities(
      { volumeMl: 152.5, maxDiameter: line(9), maxAxialDiameter: line(6), intensity },
      'CT',
    ),
  },
  {
    label: 3,
    name: 'aneurysm',
    colour: [1, 0, 0],
    quantities: sacQuantities({ maxDiameter: line(5.25), neck: line(3), height: line(4), volumeMm3: 40 }),
  },
  { label: 4, name: 'Größe \\ 腫瘍 '.repeat(8) },
  { label: 5, name: 'kidney_cyst_right' },
  { label: 6, name: 'aneurysm', centre: [1, 2, 3], comment: 'Not measured.' },
];

/** Random labels from 2 to 5, written beside a scan. */
export async function exported(files, { isEmpty = false, named = regions } = {}) {
  const root = scratchFolder();
  const scan = saveDicom(join(root, 'scan'), files);
  const source = await readDicomSource(scan);
  const random = createRandom(1);
  const data = Uint8Array.from({ length: voxelCount(source) }, () =>
    isEmpty ? 0 : [0, 0, 2, 3, 4, 5][drawIndex(random, 6)],
  );
  const labels = labelMapOn(source, data);
  const results = encodeDicomResults(source, labels, {
    regions: named,
    algorithm: { name: 'modèle', version: '1' },
  });
  const [segmentation, report] = ['segmentation.dcm', 'report.dcm'].map((name) => join(root, name));
  await Promise.all([writeFile(segmentation, results.segmentation), writeFile(report, results.report)]);
  /** The segments' numbers on one of the source's slices. */
  const area = source.size[0] * source.size[1];
  const onSlice = ({ plane }, from = data) => [...from.subarray(plane * area, (plane + 1) * area)];
  const expected = source.slices.map((slice) => onSlice(slice).map((label) => label && label - 1));
  return { root, scan, source, labels, segmentation, report, onSlice, expected };
}
