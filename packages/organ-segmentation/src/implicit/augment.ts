// The implicit U-Net's augmentation. Intensities are 0 to 255. Stored runs depend on the order of draws.
import {
  type FieldOfView,
  type Lesion,
  addLesions,
  addNoise,
  cropFieldOfView,
  drawFieldOfView,
  drawLesion,
  drawNoise,
  mirrorVolume,
  thickenSlices,
} from '@tomokit/transforms';
import { type LabelMap, type Random, drawIndex, drawUniform } from '@tomokit/volume';
import { copyOf } from '@tomokit/volume/internal';
import { type RawPatch, addFat, addFluid, resect } from './anatomy.js';
import { bodyCode } from './input.js';
import { fatCode, muscleCode, variesOrgans } from './intensity-curves.js';
import type { ImplicitPreset } from './settings.js';

/** Soft tissue starts here: −20 HU in the default window. */
const tissueCode = 90;

/** Blobs that mimic cysts, tumours and uneven enhancement in organs, and fluid or contrast elsewhere. */
function drawLesions(random: Random, { image, labels }: RawPatch, ignored: number): Lesion[] {
  const [large, small] = [drawIndex(random, 30), random() < 0.4 ? drawIndex(random, 3000) : 0];
  const lesions: Lesion[] = [];
  for (let n = 0; n < large + small; n++) {
    const at = drawIndex(random, image.data.length);
    if (image.data[at] < tissueCode || labels.data[at] >= ignored) continue;
    if (n < large) lesions.push(drawLesion(random, at, { radiusVoxels: [3, 13], change: [-50, 50] }));
    else if (labels.data[at] > 0)
      lesions.push(drawLesion(random, at, { radiusVoxels: [1.5, 3], change: [-45, 35] }));
  }
  return lesions;
}

/** Randomly mirrors a patch that has no organ, and may make its soft tissue as bright as an organ. */
function varyEmptyPatch(random: Random, patch: RawPatch): RawPatch {
  const axes = [...'xyz'].filter(() => random() < 0.3).join('');
  const gain = random() < 0.5 ? drawUniform(random, -15, 55) : 0;
  const image = mirrorVolume(patch.image, axes);
  const { data } = image;
  for (let i = 0; i < data.length; i++)
    data[i] += gain * Math.min(Math.max((data[i] - fatCode) / (muscleCode - fatCode), 0), 1);
  return { image, labels: mirrorVolume(patch.labels, axes) };
}

/** Augments an organ-free patch, or may resect an organ. `intact` has the labels before the resection. */
export function teachAbsence(
  random: Random,
  patch: RawPatch,
  preset: ImplicitPreset,
): RawPatch & { intact?: LabelMap } {
  const { absence } = preset.training;
  if (!absence || !variesOrgans(preset)) return patch;
  const held = [...preset.labels.keys()].filter((label) => label > 0 && patch.labels.data.includes(label));
  if (held.length === 0) return varyEmptyPatch(random, patch);
  const removable = held.filter((label) => absence.resected.includes(preset.labels[label]));
  if (removable.length === 0 || random() >= absence.resectionShare) return patch;
  const intact = { ...patch.labels, data: copyOf(patch.labels.data) };
  resect(random, patch, removable[drawIndex(random, removable.length)]);
  return { ...patch, intact };
}

/** Randomly adds lesions, fluid, fat, thick slices and noise to a patch, and crops its field of view. */
export function augment(random: Random, { image, labels }: RawPatch, preset: ImplicitPreset): RawPatch {
  const { absence, augmentation } = preset.training;
  const { intensity, cropShare, fluidShare, fatty = [] } = augmentation;
  const ignored = preset.labels.length;
  function endAt(view: FieldOfView): void {
    [image, labels] = [cropFieldOfView(image, view), cropFieldOfView(labels, view, { fill: ignored })];
  }
  if (variesOrgans(preset) && random() < 0.6)
    image = addLesions(image, labels, drawLesions(random, { image, labels }, ignored), {
      floor: tissueCode,
      fade: 20,
    });
  if (fluidShare && variesOrgans(preset) && random() < fluidShare)
    addFluid(random, { image, labels }, ignored);
  for (const [label, name] of preset.labels.entries())
    if (fatty.includes(name) && random() < 0.4) addFat(random, { image, labels }, label);
  if (random() < 0.3 * intensity) image = thickenSlices(image, drawUniform(random, 0.1, 0.3));
  // Air lies below the window, so it gets no noise.
  if (random() < 0.5)
    image = addNoise(image, drawNoise(random, intensity * drawUniform(random, 0, 10)), { above: bodyCode });
  if (random() < cropShare) endAt(drawFieldOfView(random, image.size));
  if (absence && random() < absence.slabShare) {
    // Prediction puts a short scan in the middle of its patch.
    const slices = Math.floor(drawUniform(random, 0.1, 0.47) * image.size[2]);
    endAt({ axis: 2, lost: [slices, slices] });
  }
  return { image, labels };
}
