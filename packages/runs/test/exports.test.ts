import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { evaluateOrgans } from '@tomokit/experiments/node';
import { encodeModel } from '@tomokit/model-file';
import { dicomSlices, saveDicom, scratchFolder } from '@tomokit/testing';
import { labelMapOn } from '@tomokit/volume';
import { readSegmentation, readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it, vi } from 'vitest';
import { segment } from '../src/node.js';

const { network } = vi.hoisted(() => ({ network: vi.fn() }));
vi.mock('../src/methods/index.js', async (original) => ({
  ...(await original()),
  methodOf: async () => ({ openSegmenter: () => ({ segment: network, dispose() {} }) }),
}));

const data = Uint8Array.from({ length: 24 }, (_, i) => +(i % 5 === 0));

function setUp() {
  const folder = scratchFolder();
  const at = (...names) => join(folder, ...names);
  const metadata = {
    task: 'organs',
    labels: ['background', 'liver'],
    architecture: {},
    preprocessing: {},
    card: {},
  };
  writeFileSync(at('model'), encodeModel({ metadata, weights: {} }));
  network.mockReset().mockImplementation(async ([scan]) => ({
    labels: labelMapOn(scan, data),
    volumes: [{ label: 1, name: 'liver', voxels: 5, volumeMl: 0.002, cutByEdge: true }],
    findings: [],
  }));
  saveDicom(at('Quixote'), dicomSlices([0, 1, 2, 3]));
  const run = (scans, options?) =>
    segment(
      scans.map((name) => at(name)),
      { model: at('model'), out: at('out'), ...options },
    );
  return { at, run };
}

it('only the files of --dicom carry the identity, and a finished case gets them without the network', async () => {
  const { at, run } = setUp();
  const name = (await run(['Quixote'])).cases[0].case;
  const identifying = () =>
    readdirSync(at('out', name)).filter((file) =>
      /quixote|mrn0042|2\.25\.1\b/i.test(readFileSync(at('out', name, file), 'latin1')),
    );
  expect(identifying()).toEqual([]);
  const told = [];
  const result = await run(['Quixote'], { dicom: true, segNrrd: true, onFinding: (one) => told.push(one) });
  expect([identifying(), network.mock.calls.length]).toEqual([['report.dcm', 'segmentation.dcm'], 1]);
  expect(JSON.stringify([result, told])).not.toMatch(/quixote|mrn0042/i);
  for (const file of ['segmentation.dcm', 'labels.seg.nrrd']) {
    const { layers, segments } = await readSegmentation(at('out', name, file), { scan: at('Quixote') });
    expect([layers[0].data, segments]).toEqual([data, [{ label: 1, name: 'liver', layer: 0 }]]);
  }
  const cases = [{ name, image: at('Quixote'), label: at('out', name, 'segmentation.dcm') }];
  expect((await evaluateOrgans({ cases }, at('out'))).cases[0].score).toMatchObject([{ dice: 1 }]);
  expect((await run(['Quixote'], { dicom: true })).cases).toMatchObject([{ skipped: true }]);
});

it('an anonymised copy that keeps its UIDs gets DICOM files of its own', async () => {
  const { at, run } = setUp();
  saveDicom(at('copy'), dicomSlices([0, 1, 2, 3], { name: 'ANON01' }));
  await run(['Quixote'], { dicom: true });
  const [{ case: name }] = (await run(['copy'], { dicom: true })).cases;
  for (const file of ['segmentation.dcm', 'report.dcm'])
    expect(readFileSync(at('out', name, file), 'latin1').match(/quixote|anon01/gi)).toEqual(['ANON01']);
  expect(network).toHaveBeenCalledOnce();
});

it('--dicom refuses a scan of another format before any work', async () => {
  const { at, run } = setUp();
  await writeVolume(at('b.nii'), await readVolume(at('Quixote')));
  await expect(run(['Quixote', 'b.nii'], { dicom: true })).rejects.toThrow(/b\.nii: this is not DICOM/);
  expect([network.mock.calls, existsSync(at('out'))]).toEqual([[], false]);
});
