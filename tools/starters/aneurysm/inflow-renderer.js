// The tests' renderer, which neither training nor the choice of threshold may use. Blood flows as in a pipe, and is
// as bright as the share of it that is fresh in its slice. Voxels are boxes, and several coils add their noise.
import {
  drawNormal,
  drawUniform,
  perAxis,
  spacingMm,
  volumeOn,
  voxelCount,
  withSpacing,
} from '@tomokit/volume';
import { layersOf, listVoxels, sac, stepsOf } from './mask-voxels.js';
import { tileTissue } from './real-head.js';

/** The ranges from which a scan is drawn. `smoothing` is the weight of either neighbour in the scanner's filter. */
export const protocols = {
  '1.5 T': {
    inPlaneMm: [0.45, 0.65],
    sliceMm: [0.7, 1],
    contrast: [3.5, 6],
    noise: [0.07, 0.14],
    smoothing: 0.2,
  },
  '3 T': {
    inPlaneMm: [0.35, 0.45],
    sliceMm: [0.45, 0.6],
    contrast: [5, 9],
    noise: [0.05, 0.12],
    smoothing: 0.1,
  },
};
const coils = 4;
/** Blood in a vessel of this radius has a speed of 1. */
const largeArteryMm = 1.8;

/** Each voxel's vessel's radius, in layers: the deepest layer that reaches it. */
function calibresOf(mask, layers) {
  const [calibres, steps] = [new Map(layers), stepsOf(mask)];
  for (const [voxel, layer] of [...layers].reverse())
    for (const step of steps)
      if (layers.get(voxel + step) < layer)
        calibres.set(voxel + step, Math.max(calibres.get(voxel + step), calibres.get(voxel)));
  return calibres;
}

/** From 0 where the vessel lies in the slice to 1 where it crosses it, by its length along z. */
function steepness({ data, size }, voxel, calibre) {
  let length = 1;
  for (const step of [size[0] * size[1], -size[0] * size[1]])
    for (let at = voxel + step; data[at] && length < 6 * calibre; at += step) length++;
  return Math.max(0, (length - 2 * calibre) / (4 * calibre));
}

/** The share of fresh blood in each artery voxel. */
function inflowOf(mask, random) {
  const layers = layersOf(mask, listVoxels(mask));
  const calibres = calibresOf(mask, layers);
  const [voxelMm] = spacingMm(mask.affine);
  const [pace, inSac, inPlane] = [
    drawUniform(random, 2.5, 6),
    drawUniform(random, 0.15, 0.6),
    drawUniform(random, 0.4, 0.9),
  ];
  return [...layers].map(([voxel, layer]) => {
    const calibre = calibres.get(voxel);
    const parabola = 1 - (1 - layer / (calibre + 0.5)) ** 2;
    const width = Math.min(1, (calibre * voxelMm) / largeArteryMm);
    // Blood lingers longer in a wider sac.
    const course =
      mask.data[voxel] === sac ? inSac ** width : inPlane + (1 - inPlane) * steepness(mask, voxel, calibre);
    return [voxel, 1 - Math.exp(-pace * width * parabola * course)];
  });
}

/** For each of `from` voxels on an axis, the ones of `to` that it gives to, and how much: a box, then the filter. */
function sharesOf(from, to, smoothing) {
  return Array.from({ length: from }, (_, source) => {
    const [start, end] = [(source * to) / from, ((source + 1) * to) / from];
    const shares = new Map();
    for (let box = Math.floor(start); box < end; box++)
      [smoothing, 1 - 2 * smoothing, smoothing].forEach((weight, n) => {
        const target = Math.min(Math.max(box + n - 1, 0), to - 1);
        const overlap = Math.min(end, box + 1) - Math.max(start, box);
        shares.set(target, (shares.get(target) ?? 0) + weight * overlap);
      });
    return [...shares];
  });
}

/** An angiogram of an artery mask whose z runs upwards, on real `tissue` in which brain is 1. */
export function renderInflow(mask, random, tissue, { smoothing, ...ranges }) {
  const [inPlaneMm, sliceMm, contrast, noise] = ['inPlaneMm', 'sliceMm', 'contrast', 'noise'].map((name) =>
    drawUniform(random, ...ranges[name]),
  );
  const grid = withSpacing(mask, [inPlaneMm, inPlaneMm, sliceMm]);
  const [alongX, alongY, alongZ] = perAxis((axis) => sharesOf(mask.size[axis], grid.size[axis], smoothing));
  const [filled, blood] = [new Float32Array(voxelCount(grid)), new Float32Array(voxelCount(grid))];
  const [width, height] = mask.size;
  for (const [voxel, fresh] of inflowOf(mask, random))
    for (const [z, inSlice] of alongZ[Math.floor(voxel / (width * height))])
      for (const [y, inRow] of alongY[Math.floor(voxel / width) % height])
        for (const [x, inColumn] of alongX[voxel % width]) {
          const [i, share] = [(z * grid.size[1] + y) * grid.size[0] + x, inSlice * inRow * inColumn];
          filled[i] += share;
          blood[i] += share * (1 + (contrast - 1) * fresh);
        }
  const floor = (2 * coils - 1) * noise ** 2;
  const data = tileTissue(tissue, grid, random).map(
    (value, i) =>
      100 * Math.sqrt((value * (1 - filled[i]) + blood[i] + noise * drawNormal(random)) ** 2 + floor),
  );
  return volumeOn(grid, new Int16Array(data));
}
