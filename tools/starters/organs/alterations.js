// Copies of a labelled CT that lack an organ, cut one, or have a wrong header. None uses the training's own code.
import {
  connectedComponents,
  createRandom,
  cropVolume,
  drawNormal,
  labelMapOn,
  multiplyAffines,
  scalingAffine,
  spacingMm,
  squaredDistanceTransform,
  volumeOn,
} from '@tomokit/volume';

const [liver, kidneys, spleen] = [1, 2, 3];
const [clearMm, shortestMm, slabMm, rimMm] = [10, 50, 40, 3];
const [fatHu, noiseHu] = [-95, 12];

function slices({ scan, labels }, first, end) {
  const box = { start: [0, 0, first], size: scan.size.with(2, end - first) };
  return { scan: cropVolume(scan, box), labels: cropVolume(labels, box) };
}

/** The parts of an organ, largest first, each with a function that gives its mask. */
function partsOf(labels, organ) {
  const { ids, components } = connectedComponents(
    labelMapOn(
      labels,
      labels.data.map((label) => label === organ),
    ),
  );
  return components
    .map((part, i) => ({ ...part, mask: () => labels.data.map((_, voxel) => ids.data[voxel] === i + 1) }))
    .sort((a, b) => b.voxels - a.voxels);
}

function paintOut({ scan, labels }, mask, label) {
  const squares = squaredDistanceTransform(mask, scan.size, spacingMm(scan.affine));
  const left = labels.data.map((own, i) => (mask[i] ? 0 : own));
  const random = createRandom(0);
  const data = scan.data.map((value, i) =>
    squares[i] <= rimMm ** 2 && !left[i] ? fatHu + noiseHu * drawNormal(random) : value,
  );
  return { scan: volumeOn(scan, data), labels: labelMapOn(labels, left), removed: label };
}

/** Yields `{ kind, name, scan, labels }` for a case in its closest RAS order. Those with a wrong header have no labels. */
export function* alterations(whole) {
  const { scan, labels } = whole;
  const [nx, ny, nz] = scan.size;
  const inSlices = (mm) => Math.round(mm / spacingMm(scan.affine)[2]);
  const sliceOf = (voxel) => Math.floor(voxel / (nx * ny));
  const bottom = sliceOf(labels.data.findIndex(Boolean)) - inSlices(clearMm);
  const top = sliceOf(labels.data.findLastIndex(Boolean)) + inSlices(clearMm);
  if (nz - top > inSlices(shortestMm)) yield { kind: 'elsewhere', name: 'chest', ...slices(whole, top, nz) };
  if (bottom > inSlices(shortestMm)) yield { kind: 'elsewhere', name: 'pelvis', ...slices(whole, 0, bottom) };

  const pair = partsOf(labels, kidneys).slice(0, 2);
  const [left, right] = pair.sort((a, b) => a.centroid[0] - b.centroid[0]);
  const isSpleen = labels.data.map((label) => label === spleen);
  yield { kind: 'removed', name: 'left kidney', ...paintOut(whole, left.mask(), kidneys) };
  yield { kind: 'removed', name: 'right kidney', ...paintOut(whole, right.mask(), kidneys) };
  yield { kind: 'removed', name: 'spleen', ...paintOut(whole, isSpleen, spleen) };

  const [atLiver, atKidney] = [partsOf(labels, liver)[0], left].map(({ centroidVoxel }) =>
    Math.round(centroidVoxel[2]),
  );
  yield { kind: 'cut', name: 'above the middle of the liver', ...slices(whole, atLiver, nz) };
  yield { kind: 'cut', name: 'below the middle of a kidney', ...slices(whole, 0, atKidney) };
  yield { kind: 'cut', name: 'slab', ...slices(whole, atKidney, atKidney + inSlices(slabMm)) };

  yield* wrongHeaders(scan);
}

export function* wrongHeaders(scan) {
  for (const [name, signs] of [
    ['prone', [-1, -1, 1]],
    ['feet first', [-1, 1, -1]],
    ['slices reversed', [1, 1, -1]],
    ['mirrored', [-1, 1, 1]],
  ]) {
    const affine = multiplyAffines(scalingAffine(signs), scan.affine);
    yield { kind: 'turned', name, scan: volumeOn({ size: scan.size, affine }, scan.data) };
  }
}
