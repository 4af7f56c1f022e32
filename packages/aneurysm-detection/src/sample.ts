import * as tf from '@tensorflow/tfjs-core';
import { takeValues } from '@tomokit/ops3d/internal';
import { type PatchDraw, readLabelledPatch } from '@tomokit/patch-sampler';
import { type Patch, type Warp, carrySphere, drawWarp, sourcePoint } from '@tomokit/spline-deform';
import { applyVesselContrast, drawVesselContrast } from '@tomokit/transforms';
import {
  type LabelMap,
  type Random,
  type Sphere,
  type Volume,
  type WorldPoint,
  applyAffine,
  distanceBetween,
  drawUniform,
  perAxis,
  volumeOn,
} from '@tomokit/volume';
import type { PreparedCase } from './prepare-case.js';
import type { AneurysmRecipe } from './recipe.js';
import { labelSacs, leaveUnjudged } from './sac-label.js';
import { withoutRim } from './shape-channels.js';
import { tissueLevel } from './window.js';

/** One patch of a batch, and where it came from. */
export interface Sample {
  /** Intensities from 0 to 1, including the border of `contextVoxels`. */
  readonly cube: Volume<Float32Array>;
  readonly label: LabelMap;
  readonly draw: PatchDraw;
  /** The patch's geometry, including that border. */
  readonly patch: Patch;
  readonly warp: Warp;
  /** Aneurysms and ignored lesions, carried into the patch. */
  readonly spheres: readonly Sphere[];
}

/** A patch on the middle of a sac with a larger radius than this shows little of its wall. */
const wallInSightMm = 3.5;

function drawCentre(
  { aneurysms }: PreparedCase,
  { centre, positive }: PatchDraw,
  random: Random,
): WorldPoint {
  const sac = positive ? aneurysms.find((sphere) => distanceBetween(sphere.centre, centre) === 0) : undefined;
  const reachMm = (sac?.radiusMm ?? 0) - wallInSightMm;
  return reachMm > 0 ? perAxis((axis) => centre[axis] + drawUniform(random, -reachMm, reachMm)) : centre;
}

export async function readSample(
  source: PreparedCase,
  draw: PatchDraw,
  { processing, sampling }: AneurysmRecipe,
  random: Random,
): Promise<Sample> {
  const { voxelMm, contextVoxels } = processing;
  const anySize = sampling.label === 'sac-of-any-size';
  const patch = {
    centre: anySize ? drawCentre(source, draw, random) : draw.centre,
    sideVoxels: sampling.patchVoxels + 2 * contextVoxels,
    voxelMm,
  };
  const displacementMm = sampling.warp[draw.positive ? 'displacementMm' : 'negativeDisplacementMm'];
  const warp = drawWarp(random, { ...sampling.warp, displacementMm });
  const { image, label, spheres } = readLabelledPatch(source, { ...patch, warp });
  const { unevenness: biasField, texture: smoothNoise, ...limits } = sampling.look;
  const contrast = drawVesselContrast(random, label.size, { ...limits, biasField, smoothNoise });
  const seen = tf.tidy(() =>
    applyVesselContrast(tf.div(image, 2 ** sampling.storedBits - 1), contrast, { tissueLevel }),
  );
  image.dispose();
  const cube = volumeOn(label, await takeValues(seen));
  const judged = sampling.label === 'sphere' ? label : labelSacs(cube, spheres, { centred: anySize });
  const ignored = source.ignored.map((sphere) => carrySphere(sphere, patch, warp));
  leaveUnjudged(judged, ignored);
  return {
    cube,
    label: withoutRim(judged, contextVoxels),
    draw,
    patch,
    warp,
    spheres: [...spheres, ...ignored],
  };
}

/** A sac is often wider than its annotated sphere, so a prediction this near is no false positive. */
const sacReachMm = ({ radiusMm }: Sphere): number => 1.5 * radiusMm + 2;
/** False positives this near a patch's edge are not counted: the network has too little context there. */
const edgeVoxels = 2;

/** The highest probability away from every aneurysm, and its place in the scan. */
export function worstMistake(
  { label, patch, warp, spheres }: Sample,
  probabilities: Float32Array,
): { place: WorldPoint; probability: number } {
  const [side] = label.size;
  let worst = { probability: 0, point: patch.centre };
  for (let z = edgeVoxels; z < side - edgeVoxels; z++)
    for (let y = edgeVoxels; y < side - edgeVoxels; y++)
      for (let x = edgeVoxels; x < side - edgeVoxels; x++) {
        const probability = probabilities[(z * side + y) * side + x];
        if (probability <= worst.probability) continue;
        const point = applyAffine(label.affine, [x, y, z]);
        if (spheres.some((sphere) => distanceBetween(sphere.centre, point) < sacReachMm(sphere))) continue;
        worst = { probability, point };
      }
  return { place: sourcePoint(worst.point, patch, warp), probability: worst.probability };
}
