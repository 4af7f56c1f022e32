// Places where there is no sac to outline.
import { applyAffine, distanceBetween, drawIndex, perAxis, percentiles } from '@tomokit/volume';
import { forEachNear, layersOf, listVoxels, positionOf, sac } from '../starters/aneurysm/mask-voxels.js';

const draw = (list, count, random) =>
  list.length > 0 ? Array.from({ length: count }, () => list[drawIndex(random, list.length)]) : [];

/** The middle of a crop, where its own edges cut no artery short. */
const isInner = ({ size }, position) => position.every((at, axis) => Math.abs(at / size[axis] - 0.5) < 0.25);

/** Points on the middle line of a crop's arteries, with their bends and forks, 4 mm or more from any sac. */
export function onArteries(mask, count, random) {
  const voxels = listVoxels(mask);
  const layers = layersOf(mask, voxels);
  const placeOf = (voxel) => applyAffine(mask.affine, positionOf(mask, voxel));
  const sacs = voxels.filter((voxel) => mask.data[voxel] === sac && layers.get(voxel) === 1).map(placeOf);
  const middles = voxels.filter((voxel) => {
    let isDeepest = layers.get(voxel) >= 3 && isInner(mask, positionOf(mask, voxel));
    if (isDeepest)
      forEachNear(mask, positionOf(mask, voxel), 2, (other) => {
        if (layers.get(other) > layers.get(voxel)) isDeepest = false;
      });
    return isDeepest;
  });
  const clear = middles.map(placeOf).filter((point) => sacs.every((at) => distanceBetween(at, point) > 4));
  return draw(clear, count, random);
}

/** Points of a crop with no artery within 3 mm. */
export function inTissue(mask, count, random) {
  const points = [];
  while (points.length < count) {
    const position = perAxis((axis) => drawIndex(random, mask.size[axis]));
    let isClear = isInner(mask, position);
    forEachNear(mask, position, 10, (voxel) => (isClear &&= mask.data[voxel] === 0));
    if (isClear) points.push(applyAffine(mask.affine, position));
  }
  return points;
}

/** Points among the brightest `share` of a real angiogram without its skull, which lie in its arteries. */
export function onBrightVoxels(scan, share, count, random) {
  const [level] = percentiles(scan.data, [100 * (1 - share)], { above: 0 });
  const bright = listVoxels(scan).filter((voxel) => scan.data[voxel] > level);
  return draw(bright, count, random).map((voxel) => applyAffine(scan.affine, positionOf(scan, voxel)));
}
