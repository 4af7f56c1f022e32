import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs-core';
import { initAneurysmModel } from '@tomokit/aneurysm-detection';
import { type Weights, encodeModel, encodeSafetensors } from '@tomokit/model-file';
import type { StarterName } from '@tomokit/models';
import { modelPath } from '@tomokit/models/node';
import { resampleAffine, volumeToTensor } from '@tomokit/ops3d';
import { initOrganModel, type organPresets } from '@tomokit/organ-segmentation';
import { type AbdomenPhantom, createAbdomenPhantom, createHeadPhantom } from '@tomokit/phantoms';
import { findContours, pointPositions, surfSize } from '@tomokit/pointcloud-features';
import { stripSkull } from '@tomokit/skullstrip';
import { type UNetConfig, initUNetWeights } from '@tomokit/unet3d';
import {
  type LabelMap,
  type Vec3,
  type Volume,
  applyAffine,
  createRandom,
  cropVolume,
  drawIndex,
  labelMapOn,
  multiplyAffines,
  perAxis,
  percentiles,
  resampleLabels,
  scalingAffine,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { readLabelMap, readVolume, writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { readUpright } from './tasks/task.js';

/** The user's own files, which replace the generated ones. */
interface GivenFiles {
  readonly head?: string;
  readonly ct?: string;
  readonly hippocampus?: string;
  readonly aneurysmModel?: string;
  readonly organModel?: string;
}

export interface Sources extends GivenFiles {
  /** For scans. */
  readonly folder: string;
  /** For the rest. It lasts for one workload. */
  readonly scratch: string;
}

/** Makes a file and gives its path. */
export type Input = (sources: Sources) => Promise<string>;

type Make<Content> = (sources: Sources) => Content | Promise<Content>;

/** Scans are slow to make, so one that is there already is kept. */
function scanFile(name: string, make: Make<Volume | LabelMap>): Input {
  return async (sources) => {
    const path = join(sources.folder, `${name}.nii.gz`);
    if (!existsSync(path)) await writeVolume(path, await make(sources));
    return path;
  };
}

function tensorFile(name: string, make: Make<Uint8Array>): Input {
  return async (sources) => {
    const path = join(sources.scratch, `${name}.safetensors`);
    await writeFileAtomically(path, await make(sources));
    return path;
  };
}

function givenOr(key: keyof GivenFiles, generated: Input): Input {
  return async (sources) => sources[key] ?? generated(sources);
}

const load = async (input: Input, sources: Sources) => readUpright(await input(sources));

function middle(scan: Volume, size: Vec3): Volume {
  return cropVolume(scan, { start: perAxis((axis) => (scan.size[axis] - size[axis]) >> 1), size });
}

/** The same field of view in int16 voxels of another size, slice by slice. */
function resized(scan: Volume, size: Vec3): Volume {
  const step = perAxis((axis) => scan.size[axis] / size[axis]);
  const from = (z: number) =>
    scalingAffine(
      step,
      perAxis((axis) => (step[axis] - 1) / 2 + (axis === 2 ? z * step[2] : 0)),
    );
  const grid = { size, affine: multiplyAffines(scan.affine, from(0)) };
  const data = new Int16Array(voxelCount(grid));
  const source = volumeToTensor(scan);
  for (let z = 0; z < size[2]; z++) {
    const slice = resampleAffine(source, { affine: from(z), size: [size[0], size[1], 1], outside: 'clamp' });
    const values = slice.dataSync();
    for (let i = 0; i < values.length; i++) data[z * values.length + i] = Math.round(values[i]);
    slice.dispose();
  }
  source.dispose();
  return volumeOn(grid, data);
}

export const head = givenOr(
  'head',
  scanFile('head', () => {
    const spacingMm: Vec3 = [200 / 512, 200 / 512, 0.7];
    return createHeadPhantom(createRandom(1), { fieldOfViewMm: [200, 200, 74.2], spacingMm }).scan;
  }),
);
export const smallHead = scanFile('small-head', () => createHeadPhantom(createRandom(1)).scan);

export const strippedHead = scanFile(
  'stripped-head',
  async (sources) => (await stripSkull(await load(head, sources))).stripped,
);

export const brightVoxels = scanFile('bright-voxels', async (sources) => {
  const scan = await load(head, sources);
  const [level] = percentiles(scan.data, [98]);
  return labelMapOn(
    scan,
    new Uint8Array(scan.data.length).map((_, i) => Number(scan.data[i] > level)),
  );
});

/** The middle of a head, declared to have the paper's voxels so that it is exactly four tiles. */
export const fourTiles = scanFile('four-tiles', async (sources) => {
  const { data, size } = middle(await load(smallHead, sources), [64, 64, 32]);
  return volumeOn({ size, affine: scalingAffine([0.4, 0.4, 0.4]) }, data);
});

let fineAbdomen: AbdomenPhantom | undefined;
const abdomen = () =>
  (fineAbdomen ??= createAbdomenPhantom(createRandom(1), { spacingMm: [350 / 512, 270 / 512, 2.5] }));

export const ct = scanFile('ct', async ({ ct }) =>
  ct ? resized(await readVolume(ct), [512, 512, 100]) : abdomen().scan,
);
export const resizedCt = (size: Vec3): Input =>
  scanFile(`ct-${size.join('x')}`, async (sources) => resized(await load(ct, sources), size));
export const longCt = scanFile('long-ct', async (sources) => {
  const { data, size, affine } = await load(ct, sources);
  const long = new Int16Array(10 * data.length);
  for (let copy = 0; copy < 10; copy++) long.set(data, copy * data.length);
  return volumeOn({ size: [size[0], size[1], 10 * size[2]], affine }, long);
});
export const smallCt = scanFile('small-ct', () => createAbdomenPhantom(createRandom(1)).scan);
export const smallOrgans = scanFile('small-organs', () => createAbdomenPhantom(createRandom(1)).labels);

/** For the workloads that take hundreds of scans. */
const middleOf = (name: string, input: Input, size: Vec3) =>
  scanFile(name, async (sources) => middle(await load(input, sources), size));
export const ctBlock = middleOf('ct-block', ct, [176, 176, 60]);
export const tinyHead = middleOf('tiny-head', smallHead, [80, 80, 48]);
export const tinyCt = middleOf('tiny-ct', smallCt, [32, 32, 24]);
export const tinyOrgans = middleOf('tiny-organs', smallOrgans, [32, 32, 24]);

export const organsCt = scanFile('organs-ct', () => abdomen().scan);
export const organs = scanFile('organs', () => abdomen().labels);

/** Stands for a prediction: the organs, a little shrunk and shifted. */
export const movedOrgans = scanFile('moved-organs', async (sources) => {
  const labels = await readLabelMap(await organs(sources));
  const affine = multiplyAffines(labels.affine, scalingAffine([1.02, 1.02, 1.02], [-3, -7, 0]));
  return labelMapOn(labels, resampleLabels(labels, { size: labels.size, affine }).data);
});

/** 117 ellipsoids of many sizes on the CT's grid, as many as TotalSegmentator labels. */
export const manyStructures = scanFile('many-structures', async (sources) => {
  const scan = await readVolume(await ct(sources));
  const [nx, ny, nz] = scan.size;
  const data = new Uint8Array(voxelCount(scan)).map((_, i) => {
    const place = [(5 * (i % nx)) / nx, (6 * (Math.floor(i / nx) % ny)) / ny, (4 * i) / (nx * ny * nz)];
    const label = 1 + Math.floor(place[0]) + 5 * Math.floor(place[1]) + 30 * Math.floor(place[2]);
    const radius = Math.sqrt(place.reduce((sum, at) => sum + ((at % 1) - 0.5) ** 2, 0));
    return label <= 117 && radius < 0.15 + 0.05 * (label % 8) ? label : 0;
  });
  return labelMapOn(scan, data);
});

export const aneurysmModel = givenOr(
  'aneurysmModel',
  tensorFile('aneurysm-model', () => encodeModel(initAneurysmModel({ preset: 'paper' }))),
);
export const untrainedOrganModel = (preset: keyof typeof organPresets): Input =>
  tensorFile(`organ-model-${preset}`, () => encodeModel(initOrganModel({ preset })));
export const organModel = givenOr('organModel', untrainedOrganModel('paper'));

export const starter =
  (name: StarterName): Input =>
  () =>
    Promise.resolve(modelPath(name));

export const unetWeights = (network: UNetConfig): Input =>
  tensorFile('unet', () => encodeSafetensors(initUNetWeights(network, createRandom(1))));

/** Uniform noise from −1 to 1 in each of the named shapes. */
export function noise(shapes: Record<string, number[]>): Input {
  return tensorFile('noise', () => {
    const random = createRandom(2);
    const tensors: Weights = {};
    for (const [name, shape] of Object.entries(shapes)) {
      const data = new Float32Array(tf.util.sizeFromShape(shape)).map(() => 2 * random() - 1);
      tensors[name] = { shape, data };
    }
    return encodeSafetensors(tensors);
  });
}

/** 50,000 contour points of a CT in SCONet's units, with noise for descriptors. */
export const cloud = tensorFile('cloud', async (sources) => {
  const [count, random] = [50_000, createRandom(3)];
  const { grid, voxels } = await findContours(await load(smallCt, sources));
  const drawn = Int32Array.from({ length: count }, () => voxels[drawIndex(random, voxels.length)]);
  const centre = applyAffine(
    grid.affine,
    perAxis((axis) => grid.size[axis] / 2),
  );
  const positions = Float32Array.from(
    pointPositions({ grid, voxels: drawn }),
    (mm, i) => (mm - centre[i % 3]) / 400,
  );
  return encodeSafetensors({
    positions: { shape: [count, 3], data: positions },
    descriptors: { shape: [count, surfSize], data: new Float32Array(count * surfSize).map(random) },
  });
});
