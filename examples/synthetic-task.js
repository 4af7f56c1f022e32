// Writes five synthetic cases for own-task.js, in nnU-Net's layout. Only T1 shows the organ, and only PET its tumour.
import {
  createLabelMap,
  createRandom,
  drawNormal,
  drawUniform,
  scalingAffine,
  volumeOn,
} from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';

const [folder] = process.argv.slice(2);
const size = [40, 36, 16];

for (const seed of [1, 2, 3, 4, 5]) {
  const random = createRandom(seed);
  const spacing = [1.1, 1.1, 2.5].map((mm) => mm * drawUniform(random, 0.95, 1.15));
  const organ = size.map((length, axis) => (length * spacing[axis]) / 2 + drawUniform(random, -4, 4));
  const tumour = organ.map((mm) => mm + drawUniform(random, -4, 4));
  const data = Uint8Array.from({ length: size[0] * size[1] * size[2] }, (_, i) => {
    const voxel = [i % size[0], Math.floor(i / size[0]) % size[1], Math.floor(i / size[0] / size[1])];
    const distanceTo = (centre) => Math.hypot(...centre.map((mm, axis) => voxel[axis] * spacing[axis] - mm));
    return distanceTo(organ) > 14 ? 0 : distanceTo(tumour) > 7 ? 1 : 2;
  });
  const labels = createLabelMap(data, { size, affine: scalingAffine(spacing), space: 'LPS' });
  await writeVolume(`${folder}/labelsTr/case-${seed}.nii.gz`, labels);
  for (const [channel, means] of [
    [200, 500, 500],
    [1, 1, 6],
  ].entries()) {
    const values = Float32Array.from(data, (label) => means[label] + 0.2 * means[0] * drawNormal(random));
    await writeVolume(`${folder}/imagesTr/case-${seed}_000${channel}.nii.gz`, volumeOn(labels, values));
  }
}
