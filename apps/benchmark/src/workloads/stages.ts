import { drawWarp } from '@tomokit/spline-deform';
import { createRandom } from '@tomokit/volume';
import * as inputs from '../inputs.js';
import { type Workloads, node, python } from '../workload.js';

const scipy = (task: string) => python('SciPy', `with_scipy.${task}`);
const itk = (task: string) => python('SimpleITK', `with_itk.${task}`);
const torch = (task: string) => python('PyTorch', `with_torch.${task}`);

const scoring = {
  settings: { reference: inputs.organs, prediction: inputs.movedOrgans },
  target: 2,
  warmUps: 1,
};
const measuring = {
  ours: 'structures',
  rivals: [
    python('SimpleITK', 'with_itk.structures', { once: true }),
    python('SimpleITK, intensities only', 'with_itk.intensities', { tolerance: null, target: null }),
  ],
  target: 2,
} as const;
const files = { settings: { scan: inputs.ct }, target: 1, tolerance: 0 };
const startUp = {
  rivals: [node('bare Node', 'bareNode', { tolerance: null })],
  limits: { secondsOver: 0.15 },
  warmUps: 1,
  calls: 2,
};

export const stages: Workloads = {
  'stage-skull-strip': {
    title: 'Skull strip of the head, `paper` preset',
    ours: 'skullStrip',
    rivals: [scipy('skull_strip')],
    settings: { scan: inputs.head },
    target: 2,
    compare: 'labels',
    tolerance: 1e-3,
  },
  'stage-centres': {
    title: 'Choosing 200 patch centres',
    ours: 'centres',
    rivals: [python('NumPy', 'with_scipy.centres')],
    settings: { scan: inputs.strippedHead },
    target: 2,
  },
  'stage-patch': {
    title: 'One deformed 48³ patch',
    ours: 'patch',
    rivals: [torch('patch'), scipy('patch')],
    settings: { scan: inputs.head, warp: drawWarp(createRandom(1)) },
    target: 2,
    // Our map is exact at its knots and within 0.04 mm between them, which shows on a vessel's edge.
    tolerance: 0.03,
    warmUps: 2,
    calls: 10,
  },
  'stage-resample': {
    title: 'Resampling the head to 0.4 mm',
    ours: 'resample',
    rivals: [torch('resample'), itk('resample')],
    settings: { scan: inputs.head, voxelMm: 0.4 },
    target: 2,
  },
  'stage-spline': {
    title: 'Resampling the CT to 1.5 mm with a cubic spline, as nnU-Net does',
    ours: 'spline',
    rivals: [scipy('spline')],
    settings: { scan: inputs.ct, voxelMm: 1.5 },
    target: 2,
  },
  'stage-canny': {
    title: 'Canny edges, 256×256×100',
    ours: 'canny',
    rivals: [itk('canny')],
    settings: { scan: inputs.resizedCt([256, 256, 100]) },
    target: 2,
    compare: 'labels',
    tolerance: 1e-3,
  },
  'stage-components': {
    title: "Components of the head's brightest 2%, with centroids",
    ours: 'components',
    rivals: [scipy('components'), itk('components')],
    settings: { scan: inputs.brightVoxels },
    target: 2,
    compare: 'labels',
    tolerance: 0,
  },
  'stage-measure-organs': {
    ...measuring,
    title: 'Intensities and diameters of 4 organs, 512×512×100',
    settings: { scan: inputs.organsCt, labels: inputs.organs },
  },
  'stage-measure-117': {
    ...measuring,
    title: 'Intensities and diameters of 117 structures, 512×512×100',
    settings: { scan: inputs.ct, labels: inputs.manyStructures },
  },
  'stage-hausdorff': {
    ...scoring,
    title: 'Hausdorff distance of a liver, 512×512×100',
    ours: 'hausdorff',
    rivals: [scipy('hausdorff'), itk('hausdorff')],
  },
  'stage-surface-dice': {
    ...scoring,
    title: 'Surface Dice of a liver, 512×512×100',
    ours: 'surface',
    rivals: [python('MONAI', 'with_torch.surface_dice')],
  },
  'stage-kappa': {
    ...scoring,
    title: "Cohen's kappa of 5 classes, 512×512×100",
    ours: 'kappa',
    rivals: [
      python('NumPy', 'with_scipy.kappa'),
      python('scikit-learn', 'with_scipy.sklearn_kappa', { once: true }),
    ],
  },
  'file-read': {
    ...files,
    title: 'Reading a 512×512×100 .nii.gz',
    ours: 'read',
    rivals: [python('nibabel', 'with_nibabel.read'), itk('read')],
  },
  'file-write': {
    ...files,
    title: 'Writing a 512×512×100 .nii.gz',
    ours: 'write',
    rivals: [python('nibabel', 'with_nibabel.write'), itk('write')],
    runs: 1,
  },
  'start-info': {
    ...startUp,
    title: '`tomokit info`, 512×512×100',
    ours: 'info',
    settings: { scan: inputs.ct },
  },
  'start-help': { ...startUp, title: '`tomokit --help`', ours: 'help' },
};
