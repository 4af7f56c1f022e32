import {
  applyAffine,
  createRandom,
  createVolume,
  distanceBetween,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import { aneurysmPresets, createDetector, initAneurysmModel } from '../src/index.js';

/** A scan whose value at each world point is `valueAt`. */
export function paint(size, affine, valueAt) {
  const data = new Float32Array(size[0] * size[1] * size[2]);
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++) data[i++] = valueAt(applyAffine(affine, [x, y, z]));
  return createVolume(data, { size, affine, space: 'RAS' });
}

export const inside = (spheres, point) =>
  spheres.some(({ centre, radiusMm }) => distanceBetween(centre, point) <= radiusMm);

/** Three winding vessels in noisy tissue, one of them with a sac. */
export function vesselCase(seed) {
  const random = createRandom(seed);
  const phase = 6 * random();
  const course = (x, vessel) => [x, 8 + 12 * vessel + 2 * Math.sin(x / 5 + phase + vessel), 12];
  const [x, y, z] = course(10 + 20 * random(), seed % 3);
  const aneurysms = [{ centre: [x, y, z + 3], radiusMm: 3 }];
  const scan = paint([40, 40, 28], scalingAffine([1, 1, 1]), (point) => {
    const vessels = [0, 1, 2].map((vessel) => ({ centre: course(point[0], vessel), radiusMm: 1.5 }));
    return (inside([...vessels, ...aneurysms], point) ? 500 : 100) + 20 * random();
  });
  return { scan, aneurysms };
}

export async function detect(model, scan, options?) {
  const detector = createDetector(model);
  try {
    return await detector.detect(scan, options);
  } finally {
    detector.dispose();
  }
}

export const mapValues = (scan, change) => volumeOn(scan, new Float32Array(scan.data).map(change));

export const warningCodes = ({ findings }) =>
  findings
    .filter(({ severity, code }) => severity === 'warning' && code !== 'untrained-model')
    .map(({ code }) => code);

/** A preset with some of the settings in each section replaced. */
export function recipeWith(preset, changes) {
  const recipe = structuredClone(aneurysmPresets[preset]);
  for (const [section, settings] of Object.entries(changes)) Object.assign(recipe[section], settings);
  return recipe;
}

/** A model whose probability passes ½ where the scaled scan passes `level`, so that its answers are known. */
export function brightnessModel(level, processing = {}) {
  const network = { baseWidth: 1, levels: 1 };
  const model = initAneurysmModel({
    preset: recipeWith('default', {
      network,
      processing: { shapeScalesMm: [], contextVoxels: 0, ...processing },
    }),
  });
  const { weights } = model;
  for (const unit of ['down0.a', 'down0.b']) {
    const { data, shape } = weights[`${unit}.filter`];
    data.fill(0)[13 * shape[4]] = 1;
  }
  weights['head.filter'].data.fill(20);
  weights['head.bias'].data.fill(-20 * level);
  return { weights, metadata: { ...model.metadata, threshold: 0.5 } };
}
