import { type MarkedSphere, sphereFromPoints } from '@tomokit/annotations';
import {
  type LabelMap,
  type Random,
  type Volume,
  applyAffine,
  assertSameGrid,
  drawUniform,
  invertAffine,
  labelMapOn,
  perAxis,
  percentiles,
  volumeOn,
} from '@tomokit/volume';
import { checkOptions, checkRandom, checkVolume, copyOf } from '@tomokit/volume/internal';
import { arteryLabels } from './artery-labels.js';
import { createNoiseSource, drawSeed, smoothStep } from './field.js';
import { centredGrid, forEachInBall, nearestIndex } from './positions.js';
import { type Sac, type SacShape, ballRound, depthInSac, drawSac, labelSac } from './sac.js';
import { advance } from './vectors.js';

/** The options of `graftAneurysm`. */
export interface GraftOptions {
  /** From neck to dome, 1 to 30. */
  readonly diameterMm: number;
  /** Default `round`. */
  readonly shape?: SacShape;
  /** A scan's artery mask. By default its arteries are the voxels over half as bright as its brightest. */
  readonly arteries?: LabelMap;
}

/** The result of `graftAneurysm`: the new volume, and the sphere through the sac's neck and dome. */
export interface Graft<Target> extends MarkedSphere {
  /** A copy of the mask or scan, with the sac. */
  readonly grafted: Target;
}

/** An angiogram's edges rise over about twice this distance. */
const edgeMm = 1;
/** The parent's signal is read within this distance of the neck. */
const parentMm = 2.5;
/** The deviation of the signal within a sac, as a share of it. */
const mottle = 0.07;

function brightVoxels(scan: Volume): LabelMap {
  // A percentile, so that a few faulty voxels do not set the scale.
  const [brightest] = percentiles(scan.data, [99.99]);
  const data = new Uint8Array(scan.data.length);
  for (let i = 0; i < data.length; i++) if (scan.data[i] > brightest / 2) data[i] = arteryLabels.vessel;
  return labelMapOn(scan, data);
}

/** Paints the sac with `flow` times its parent's signal. It never darkens a voxel or outshines the parent. */
function paintSac(
  scan: Volume,
  arteries: LabelMap,
  sac: Sac,
  { flow, seed }: { flow: number; seed: number },
): Volume {
  const parent: number[] = [];
  forEachInBall(
    scan,
    { centre: sac.neck, radiusMm: parentMm },
    (index) => arteries.data[index] && parent.push(scan.data[index]),
  );
  const [usual, peak] = percentiles(Float64Array.from(parent), [75, 100]);

  const sideMm = 4 * ballRound(sac, edgeMm).radiusMm;
  const around = centredGrid(
    perAxis(() => sideMm),
    [0.4, 0.4, 0.4],
  );
  const toAround = invertAffine(around.affine);
  const eddies = createNoiseSource(seed)(around, 0.7);
  const data = copyOf(scan.data);
  forEachInBall(scan, ballRound(sac, edgeMm), (index, ...position) => {
    const eddy = eddies[nearestIndex(applyAffine(toAround, advance(position, sac.neck, -1)), around.size)];
    const signal = Math.min(peak, flow * usual * (1 + mottle * eddy));
    data[index] += smoothStep(depthInSac(sac, position), -edgeMm, edgeMm) * Math.max(0, signal - data[index]);
  });
  return volumeOn(scan, data);
}

/**
 * Adds a synthetic aneurysm at a random spot on an artery's wall, in a copy of the input. In an artery mask
 * the sac gets label 2. In an angiogram it gets 70% to 100% of the parent artery's signal. Throws if no
 * artery has room.
 */
export function graftAneurysm(
  mask: LabelMap,
  random: Random,
  options: Omit<GraftOptions, 'arteries'>,
): Graft<LabelMap>;
export function graftAneurysm(scan: Volume, random: Random, options: GraftOptions): Graft<Volume>;
export function graftAneurysm(
  target: LabelMap | Volume,
  random: Random,
  options: GraftOptions,
): Graft<LabelMap | Volume> {
  checkVolume(target, 'the mask or scan');
  checkRandom(random);
  checkOptions(options, '{ diameterMm: 4 }');
  if (options.arteries) checkVolume(options.arteries, 'arteries');
  const arteries = target.kind === 'labels' ? target : (options.arteries ?? brightVoxels(target));
  assertSameGrid(target, arteries);
  const sac = drawSac(arteries, random, options);
  const sphere = sphereFromPoints(sac.neck, sac.dome);
  if (target.kind !== 'labels') {
    const filling = { flow: drawUniform(random, 0.7, 1), seed: drawSeed(random) };
    return { grafted: paintSac(target, arteries, sac, filling), ...sphere };
  }
  const grafted = labelMapOn(target, copyOf(target.data));
  labelSac(grafted, sac);
  return { grafted, ...sphere };
}
