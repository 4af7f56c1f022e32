import { pathToFileURL } from 'node:url';
import * as annotations from '@tomokit/annotations';
import * as datasets from '@tomokit/datasets';
import * as datasetFiles from '@tomokit/datasets/node';
import * as experiments from '@tomokit/experiments';
import * as experimentFiles from '@tomokit/experiments/node';
import * as adam from '@tomokit/metrics-adam';
import * as kappa from '@tomokit/metrics-kappa';
import * as surface from '@tomokit/metrics-surface';
import * as report from '@tomokit/report';
import * as reportFiles from '@tomokit/report/node';
import * as volume from '@tomokit/volume';
import * as io from '@tomokit/volume-io';
import * as ioFiles from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { detections, labels, placement, scan, writeCohort } from './cohort.js';

const api = {
  ...{ ...volume, ...io, ...ioFiles, ...annotations, ...datasets, ...datasetFiles },
  ...{ ...kappa, ...surface, ...adam, ...experiments, ...experimentFiles, ...report, ...reportFiles },
};
const aneurysms = [{ centre: [2, 2, 2], radiusMm: 1 }];
const reference = { rule: 'official', aneurysms };
const patches = { positives: [[2, 2, 2]], negatives: [] };
const organs = { organs: ['liver'] };
const confusion = api.countConfusion(labels, labels);
const matches = [api.matchDetections(reference, detections)];
const loners = ['a', 'b'].map((name) => ({ name, ties: [], size: 1 }));
const moved = { ...labels, affine: api.scalingAffine([1, 1, 1], [5, 0, 0]) };

/** The message of a call's `TomokitError`, or else what it did instead. */
async function outcomeOf(name, values) {
  try {
    await api[name](...values);
    return 'NO ERROR';
  } catch (error) {
    return api.isTomokitError(error) ? `${error.code}: ${error.message}` : `CRASH ${error}`;
  }
}

it('names a promise in place of any argument', async () => {
  const at = await writeCohort();
  const dataset = await api.readDataset(at());
  const { cases } = dataset;
  const ofOrgans = await api.evaluateOrgans(dataset, at('pred'));
  const ofAneurysms = await api.evaluateAneurysms(dataset, at('pred'));
  const rightCalls = {
    createVolume: [scan.data, placement],
    volumeOn: [scan, scan.data],
    toLabelMap: [labels],
    toClosestRas: [scan],
    reorientLike: [scan, labels],
    blockMaxima: [scan, { block: [2, 2, 2] }],
    cropVolume: [scan, { start: [0, 0, 0], size: [2, 2, 2] }],
    resampleLabels: [labels, scan],
    assertSameGrid: [scan, labels],
    connectedComponents: [labels],
    percentiles: [scan.data, [50]],
    valueRange: [scan.data],
    spacingMm: [scan.affine],
    axisCodes: [scan.affine],
    invertAffine: [scan.affine],
    encodeVolume: [scan],
    decodeVolume: [await api.encodeVolume(scan)],
    readVolume: [at('a.nii')],
    writeVolume: [at('new.nii'), scan],
    toItkImage: [scan],
    parseSpheres: ['x,y,z\n1,2,2\n3,2,2'],
    parseTable: ['a\n1', { required: ['a'] }],
    parseDetectionsCsv: [api.formatDetectionsCsv(detections)],
    parseReading: [api.formatReading({ aneurysms: [], read: true })],
    parseVerdicts: [api.formatVerdicts([])],
    parseAdamResult: ['1, 2, 3', scan],
    formatAdamResult: [detections, scan],
    formatDetectionsCsv: [detections],
    formatVerdicts: [[]],
    formatTable: [[{ a: 1 }]],
    drawSpheres: [aneurysms, scan],
    spheresFromMask: [labels],
    parseManifest: ['case,image\na,a.nii'],
    formatManifest: [cases],
    writeManifest: [at('copy.csv'), cases],
    readDataset: [at()],
    checkDataset: [at()],
    loadLesions: [cases[0]],
    loadOrgans: [cases[0]],
    listOrgans: [cases],
    readOrganMap: [at('a-labels.nii'), scan, organs],
    scanHash: [scan],
    countConfusion: [labels, labels],
    dice: [confusion],
    cohenKappa: [confusion],
    hausdorffMm: [labels, labels],
    hausdorff95Mm: [labels, labels],
    surfaceDice: [labels, labels, { toleranceMm: 1 }],
    surfaceAreaMm2: [labels],
    matchDetections: [reference, detections],
    frocCurve: [matches],
    scoreAdamDetection: [{ aneurysms, labels }, detections],
    scoreAdamSegmentation: [{ aneurysms, labels }, labels],
    countPatchConfusion: [patches, labels],
    scoreOrgans: [labels, labels, organs],
    summariseOrgans: [[ofOrgans.cases[0].score]],
    summariseAneurysms: [ofAneurysms.cases],
    evaluateOrgans: [dataset, at('pred')],
    evaluateAneurysms: [dataset, at('pred')],
    organStatistics: [ofOrgans],
    groupingsOf: [ofOrgans],
    compareEvaluations: [ofOrgans, ofOrgans],
    formatScores: [ofOrgans],
    parseScores: [api.formatScores(ofOrgans)],
    spreadOf: [[1, 2]],
    wilcoxon: [[1, 2]],
    holm: [[0.5]],
    renderDetectionOverview: [scan, detections],
    renderSegmentationOverview: [scan, labels],
    renderReport: [[{ evaluation: ofOrgans }]],
    renderComparison: [api.compareEvaluations(ofOrgans, ofOrgans), ['a', 'b']],
    listMistakes: [ofAneurysms],
    formatCasesCsv: [ofOrgans],
    parseTrainingLog: ['{"step": 1, "loss": 1}'],
    createErrorPictures: [dataset],
    writeReport: [at('report'), ofOrgans],
  };
  const faults = [];
  for (const [name, values] of Object.entries(rightCalls)) {
    expect([name, await outcomeOf(name, values)]).toEqual([name, 'NO ERROR']);
    for (const [i, value] of values.entries()) {
      const outcome = await outcomeOf(name, values.with(i, Promise.resolve(value)));
      if (!/^bad-argument: .*await it/.test(outcome)) faults.push(`${name}, argument ${i + 1}: ${outcome}`);
    }
  }
  expect(faults).toEqual([]);
});

it.each([
  ['hausdorffMm', ['a.nii', 'b.nii'], /the reference .* read it with readLabelMap/],
  ['hausdorffMm', [labels, scan], /the prediction .* is an image; .*toLabelMap/],
  ['hausdorffMm', [labels, labels, 2], /options must be an object such as { label: 1 }/],
  ['hausdorffMm', [labels, { ...labels, data: [...labels.data] }], /typed array/],
  ['hausdorff95Mm', [labels, moved], /^grid-mismatch/],
  ['surfaceDice', [labels, labels], /toleranceMm: 1/],
  ['surfaceDice', [labels, labels, { tolerance: 1 }], /toleranceMm must be/],
  ['countConfusion', ['a.nii', 'b.nii'], /read it with readLabelMap/],
  ['countConfusion', [[0], [0.7], 0.5], /threshold: 0.5/],
  ['countConfusion', [labels, moved], /^grid-mismatch/],
  ['dice', [labels, labels], /the result of countConfusion/],
  ['matchDetections', [detections, reference], /the reference comes first/],
  ['matchDetections', [reference, [[1, 2, 3]]], /detection 1 has a centre/],
  ['matchDetections', [{ rule: 'component', mask: scan }, detections], /is an image/],
  ['scoreAdamDetection', [detections, { aneurysms, labels }], /the reference comes first/],
  ['scoreAdamSegmentation', [labels, { aneurysms, labels }], /the reference comes first/],
  ['countPatchConfusion', [labels, patches], /the reference comes first/],
  ['countPatchConfusion', [{ ...patches, sizeMm: 5 }, labels], /are options/],
  ['summariseMatches', [detections], /the result of matchDetections/],
  ['operatingPoint', [[], -1], /0 or more/],
  ['scoreOrgans', [labels, labels, ['liver']], /organs: \['liver'/],
  ['splitCases', [loners, api.equalFolds(2), 1], /{ seed: 0 }/],
  ['splitCases', [loners, 2], /equalFolds/],
  ['spacingMm', [scan], /pass its affine/],
  ['percentiles', [scan, [50]], /pass its data/],
  ['withSpacing', [scan, 1], /three positive lengths/],
  ['volumeOn', [scan.data, scan], /the grid must be/],
  ['createVolume', [scan.data, { size: [8, 8, 8], space: 'RAS' }], /16 numbers/],
  ['createRandom', [0.5], /a seed is a whole number/],
  ['drawIndex', [1, 5], /createRandom/],
  ['writeVolume', [scan, 'a.nii'], /the path, which comes first/],
  ['encodeVolume', [scan, { format: 'nii' }], /nifti, nrrd or metaimage/],
  ['decodeVolume', ['a.nii'], /use readVolume/],
  ['parseSpheres', [new Uint8Array(4)], /'utf8'/],
  ['drawSpheres', [detections, scan], /radiusMm/],
  ['selectTrainingCases', [[]], /name the column/],
  ['listOrgans', [{ cases: [] }], /cases must be an array/],
  ['evaluateOrgans', ['cohort', 'pred'], /the result of readDataset/],
])('%s names the slip: %#', async (name, values, message) => {
  expect(await outcomeOf(name, values)).toMatch(message);
});

it('takes a file URL wherever it takes a path', async () => {
  const at = await writeCohort();
  const url = (name) => pathToFileURL(at(name));
  await api.writeVolume(url('né w.nii'), scan);
  expect(await api.readVolume(url('né w.nii').href)).toEqual(await api.readVolume(at('né w.nii')));
  const evaluation = await api.evaluateOrgans(await api.readDataset(url('manifest.csv')), url('pred'));
  expect((await api.writeReport(url('report'), evaluation)).page).toBe(at('report', 'report.html'));
});
