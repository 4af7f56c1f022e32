import * as tf from '@tensorflow/tfjs-core';
import { countConfusion, dice } from '@tomokit/metrics-kappa';
import { pointPositions } from '@tomokit/pointcloud-features';
import { type Sconet, gridSpan } from '@tomokit/sconet';
import { bestClass } from '@tomokit/segmentation/internal';
import {
  type Grid,
  type Random,
  type TaskOptions,
  applyAffine,
  multiplyAffines,
  perAxis,
  reportProgress,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { type ContouredScan, describeContours } from './contoured-scan.js';
import { decodeDescriptors } from '../descriptor-coding.js';
import { drawSubset } from './draw.js';
import {
  type Frame,
  type Window,
  centredOn,
  inFrame,
  networkPositions,
  pointsIn,
  windowOverlap,
} from '../frame.js';
import { predictTogether } from './logit-field.js';
import type { OrganPreprocessing } from './settings.js';

// As shares of a window's side.
const stride = 0.1;
const nearestEnd = 0.3;
const latticeStep = 1 / 30;
/** Locating uses this share of the points that a window gets for labelling. */
const pointShare = 0.5;

function windowAround(height: number, side: number): Window {
  const bound = (sign: number) =>
    perAxis((axis) => (axis < 2 ? sign * Infinity : height + (sign * side) / 2));
  return { centre: [0, 0, height], zoom: 1, low: bound(-1), high: bound(1) };
}

function latticeOver({ extent }: Frame, step: number): Grid {
  const size = perAxis((axis) => Math.ceil(Math.min(extent[axis], axis < 2 ? gridSpan : Infinity) / step));
  const first = perAxis((axis) => ((1 - size[axis]) * step) / 2);
  return { size, affine: scalingAffine([step, step, step], first) };
}

/** Gives a function that labels a coarse lattice over the whole scan, as far as one window sees it. */
async function createScout(
  networks: readonly Sconet[],
  scan: ContouredScan,
  settings: OrganPreprocessing,
  { side, random, listeners }: Search,
): Promise<(window: Window) => Promise<Uint8Array>> {
  const { classes } = networks[0].config;
  const grid = inFrame(scan.contours.grid, scan.frame);
  const wanted = Math.ceil((pointShare * settings.points * scan.frame.extent[2]) / side);
  const pool = drawSubset(random, scan.contours.voxels, wanted);
  const coded = await describeContours(scan, pool, settings, listeners);
  const points = pointPositions({ grid, voxels: pool });
  const lattice = latticeOver(scan.frame, latticeStep * side);
  const nodes = pointPositions({
    grid: lattice,
    voxels: new Int32Array(voxelCount(lattice)).map((_, i) => i),
  });

  return async (window) => {
    const labels = new Uint8Array(voxelCount(lattice));
    const [rows, voxels] = [pointsIn(window, points), pointsIn(window, nodes)];
    if (rows.length === 0) return labels;
    const view = centredOn(window);
    const cloud = {
      positions: networkPositions({ grid, voxels: rows.map((n) => pool[n]) }, view),
      descriptors: decodeDescriptors(coded, rows),
    };
    const latents = tf.tidy(() => networks.map((network) => network.encode(cloud)));
    try {
      const logits = await predictTogether(
        networks,
        latents,
        networkPositions({ grid: lattice, voxels }, view),
      );
      voxels.forEach((voxel, n) => (labels[voxel] = bestClass(logits, n * classes, classes)));
      return labels;
    } finally {
      tf.dispose(latents);
    }
  };
}

/** Scores two label maps by their overlap in each organ. The square root lets small organs count. */
function agreement(a: Uint8Array, b: Uint8Array, classes: number): number {
  const confusion = countConfusion(a, b, { classes });
  let sum = 0;
  for (let label = 1; label < classes; label++) {
    const shared = confusion.counts[label * (classes + 1)];
    if (shared > 0) sum += Math.sqrt(shared) * dice(confusion, label);
  }
  return sum;
}

interface Search {
  /** Of the window, in the frame's units. */
  readonly side: number;
  readonly random: Random;
  readonly listeners: TaskOptions;
}

/**
 * Narrows a long scan to the window that holds the organs. A model that has only seen abdomens finds organs
 * in a chest or a thigh too, but those move with the window, while real ones stay where they are.
 */
export async function locateOrgans(
  networks: readonly Sconet[],
  scan: ContouredScan,
  settings: OrganPreprocessing,
  search: Search,
): Promise<ContouredScan> {
  const { side, listeners } = search;
  const { frame, contours } = scan;
  const scout = await createScout(networks, scan, settings, search);
  const last = 2 * Math.floor((frame.extent[2] / side / 2 - nearestEnd) / stride);
  const heightOf = (place: number): number => (place - last / 2) * stride * side;
  const seen: Uint8Array[] = [];
  const look = async (place: number) => (seen[place] ??= await scout(windowAround(heightOf(place), side)));

  let done = 0;
  const report = (done: number) => reportProgress(listeners, { stage: 'locating organs', done, total: last });

  /** The middle of the two places, `gap` apart, that agree best. */
  async function bestPair(from: number, to: number, gap: number): Promise<number> {
    let best = { merit: 0, middle: (from + to) / 2 };
    for (let place = Math.max(from, 0); place + gap <= Math.min(to, last); place += gap) {
      await report((done = Math.max(done, place)));
      const merit = agreement(await look(place), await look(place + gap), networks[0].config.classes);
      if (merit > best.merit) best = { merit, middle: place + gap / 2 };
    }
    return best.middle;
  }

  const roughly = await bestPair(0, last, 2);
  const window = windowAround(heightOf(await bestPair(roughly - 2, roughly + 2, 1)), side);
  await report(last);
  const inside = pointsIn(window, pointPositions({ ...contours, grid: inFrame(contours.grid, frame) }));
  return {
    ...scan,
    frame: {
      ...frame,
      fromWorld: multiplyAffines(centredOn(window), frame.fromWorld),
      extent: [frame.extent[0], frame.extent[1], side],
    },
    contours: { ...contours, voxels: inside.map((n) => contours.voxels[n]) },
  };
}

/** Whether the organs seen in training fit one window. With no record, true if the model has no window. */
export function fitsOneWindow({ window, trainedOn }: OrganPreprocessing, { unitMm }: Frame): boolean {
  if (!trainedOn) return window === null;
  const { side = 1, axes = 'z' } = window ?? {};
  return axes === 'z' && (trainedOn.organSpanMm ?? Infinity) <= (1 - windowOverlap) * side * unitMm;
}

/** The slices of a grid whose middles lie within a frame's length: the first, and their own grid. */
export function slicesWithin({ size, affine }: Grid, frame: Frame): { first: number; grid: Grid } {
  const placed = multiplyAffines(frame.fromWorld, affine);
  const bottom = applyAffine(placed, [(size[0] - 1) / 2, (size[1] - 1) / 2, 0])[2];
  const [first, last] = [-1, 1].map((sign) => {
    const slice = Math.round(((sign * frame.extent[2]) / 2 - bottom) / placed[10]);
    return Math.min(Math.max(slice, 0), size[2] - 1);
  });
  const moved = multiplyAffines(affine, scalingAffine([1, 1, 1], [0, 0, first]));
  return { first, grid: { size: [size[0], size[1], last - first + 1], affine: moved } };
}
