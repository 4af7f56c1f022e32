// Rendered crops round the experts' sacs, with what the experts' outlines measure.
import { crc32 } from 'node:zlib';
import {
  affineDeterminant,
  applyAffine,
  connectedComponents,
  createRandom,
  cropVolume,
  distanceBetween,
  drawNormal,
  drawUniform,
  invertAffine,
  labelMapOn,
  perAxis,
} from '@tomokit/volume';
import { renderBandLimited } from '../starters/aneurysm/band-limited-renderer.js';
import { protocols, renderInflow } from '../starters/aneurysm/inflow-renderer.js';
import { listVoxels, positionOf, sac, stepsOf, vessel } from '../starters/aneurysm/mask-voxels.js';
import { renderVaried } from '../starters/aneurysm/varied-renderer.js';

/** The method was developed under `varied`. `head` is a part of `splitHead`. */
export const renderers = {
  varied: (mask, random, head) => renderVaried(mask, random, head.tissue),
  'band-limited': (mask, random, head) => renderBandLimited(mask, random, head.core),
  'inflow 3 T': (mask, random, head) => renderInflow(mask, random, head.core, protocols['3 T']),
  'inflow 1.5 T': (mask, random, head) => renderInflow(mask, random, head.core, protocols['1.5 T']),
};

const cropVoxels = 128;

export function cropAround(mask, point) {
  const middle = applyAffine(invertAffine(mask.affine), point);
  const start = perAxis((axis) => Math.round(middle[axis]) - cropVoxels / 2);
  return cropVolume(mask, { start, size: perAxis(() => cropVoxels), fill: 0 });
}

/** The voxels of the component whose centroid is nearest to a point. */
function partNear(mask, isIn, point) {
  const data = new Uint8Array(mask.data.length);
  for (const voxel of listVoxels(mask)) data[voxel] = isIn(voxel);
  const { ids, components } = connectedComponents(labelMapOn(mask, data));
  const gap = ({ centroid }) => distanceBetween(centroid, point);
  const { id } = components.reduce((a, b) => (gap(b) < gap(a) ? b : a));
  return listVoxels(ids).filter((voxel) => ids.data[voxel] === id);
}

/** The neck's width is the longest line across the faces that the sac shares with its artery. */
export function expertMeasures(mask, { centre, neck, dome, radiusMm }) {
  const { data, affine } = mask;
  const voxels = partNear(mask, (voxel) => data[voxel] === sac, centre);
  const steps = stepsOf(mask);
  const ways = (voxel) => steps.filter((step) => data[voxel + step] === vessel);
  const faces = partNear(mask, (voxel) => data[voxel] === sac && ways(voxel).length > 0, neck).flatMap(
    (voxel) =>
      ways(voxel).map((step) => {
        const [from, to] = [positionOf(mask, voxel), positionOf(mask, voxel + step)];
        return applyAffine(
          affine,
          perAxis((axis) => (from[axis] + to[axis]) / 2),
        );
      }),
  );
  let neckMm = 0;
  for (const a of faces) for (const b of faces) neckMm = Math.max(neckMm, distanceBetween(a, b));
  return {
    maxDiameterMm: 2 * radiusMm,
    neckMm,
    heightMm: distanceBetween(neck, dome),
    volumeMm3: voxels.length * Math.abs(affineDeterminant(affine)),
  };
}

export const randomFor = (...names) => createRandom(0, crc32(names.join()));

const jitter = (point, deviationMm, random) => point.map((mm) => mm + deviationMm * drawNormal(random));

/** Inexact seeds. A detection is off by a fifth of the diameter on average, and a click by 0.8 mm. */
export const seeds = {
  detection: ({ centre, radiusMm }, random) => ({
    centre: jitter(centre, 0.25 * radiusMm, random),
    sizeMm: 2 * radiusMm * drawUniform(random, 0.4, 1.1),
  }),
  clicks: ({ neck, dome }, random) => ({ neck: jitter(neck, 0.5, random), dome: jitter(dome, 0.5, random) }),
};
