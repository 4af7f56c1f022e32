// Synthetic heads, necks and limbs: large even masses of soft tissue that are no organ.
import { type Random, type Vec3, drawUniform, perAxis, voxelCount } from '@tomokit/volume';
import type { ImplicitPreprocessing } from './settings.js';

const [airHu, boneHu] = [-1000, 700];

/** Smooth noise from −1 to 1, which is linear between random nodes `step` voxels apart. */
function drawField(random: Random, size: Vec3, step: Vec3): Float32Array {
  const sides = size.map((length, axis) => Math.ceil(length / step[axis]) + 1);
  let field = new Float32Array(sides[0] * sides[1] * sides[2]).map(() => drawUniform(random, -1, 1));
  for (let axis = 0, stride = 1; axis < 3; stride *= size[axis++]) {
    const lines = field.length / stride / sides[axis];
    const finer = new Float32Array(stride * size[axis] * lines);
    for (let line = 0, to = 0; line < lines; line++)
      for (let i = 0; i < size[axis]; i++) {
        const node = Math.floor(i / step[axis]);
        const share = i / step[axis] - node;
        const first = stride * (node + sides[axis] * line);
        for (let from = first; from < first + stride; from++)
          finer[to++] = field[from] + share * (field[from + stride] - field[from]);
      }
    field = finer;
  }
  return field;
}

/** From `from` to `to` as `share` passes from −½ to ½. */
const blend = (from: number, to: number, share: number): number =>
  share <= -0.5 ? from : share >= 0.5 ? to : from + (share + 0.5) * (to - from);

/** An ellipsoid of fat round soft tissue. A head has a skull between them, which opens into the face and neck. */
export function drawPhantom(
  random: Random,
  { patchVoxels: size, voxelMm, clamp: [low, high] }: ImplicitPreprocessing,
): Float32Array {
  const within = (least: number, most: number): number => drawUniform(random, least, most);
  const code = (hu: number): number => (255 * (Math.min(Math.max(hu, low), high) - low)) / (high - low);
  const isHead = random() < 0.6;
  const radius = within(isHead ? 60 : 35, 100) / voxelMm;
  const radii = perAxis((axis) => radius * (axis === 2 && !isHead ? within(2, 6) : within(0.85, 1.2)));
  const centre = perAxis((axis) => size[axis] / 2 + (within(-1, 1) * (axis === 2 ? 70 : 40)) / voxelMm);
  const fatDepth = within(2, isHead ? 9 : 25) / voxelMm;
  const skullDepth = fatDepth + within(3, 10) / voxelMm;
  const skullBase = isHead ? centre[2] - within(0.1, 0.9) * radii[2] : Infinity;
  const [air, bone, fat] = [airHu, boneHu, within(-120, isHead ? 20 : -60)].map(code);
  const [tissueHu, brainHu, unevenHu] = [within(25, 90), within(20, 55), within(0, 15)];
  const [fluid, vessel] = [within(0, 15), random() < 0.5 ? within(90, 240) : tissueHu].map(code);
  const [fatFrom, boneFrom, airFrom] = [within(0.1, 0.8), within(0.35, 0.8), within(0.4, isHead ? 0.8 : 2)];
  const stretch = isHead ? 1.5 : 4;
  const [coarse, medium, fine] = [within(30, 50), within(15, 30), within(8, 18)].map((mm) =>
    drawField(random, size, [mm / voxelMm, mm / voxelMm, (stretch * mm) / voxelMm]),
  );

  function tissueAt(i: number, z: number, depth: number): number {
    const uneven = (255 * unevenHu * fine[i]) / (high - low);
    if (z + 4 * coarse[i] > skullBase) {
      const brain = blend(code(brainHu) + uneven, fluid, 6 * (medium[i] - 0.55));
      return blend(bone, brain, depth - skullDepth);
    }
    let value = blend(code(tissueHu) + uneven, vessel, 6 * (-fine[i] - 0.6));
    value = blend(value, fat, 4 * (fine[i] - fatFrom));
    value = blend(value, bone, 8 * (medium[i] - boneFrom));
    return blend(value, air, 8 * (-medium[i] - airFrom));
  }

  const values = new Float32Array(voxelCount({ size })).fill(air);
  for (let z = 0, i = 0; z < size[2]; z++) {
    // Below its middle a head narrows only a little, into the neck.
    const up = ((z - centre[2]) / radii[2]) ** 2;
    const height = z < centre[2] ? Math.min(up, 0.4) : up;
    for (let y = 0; y < size[1]; y++) {
      const across = height + ((y - centre[1]) / radii[1]) ** 2;
      for (let x = 0; x < size[0]; x++, i++) {
        const depth = radius * (1 - Math.sqrt(across + ((x - centre[0]) / radii[0]) ** 2)) + 1.5 * coarse[i];
        if (depth > -0.5) values[i] = blend(air, blend(fat, tissueAt(i, z, depth), depth - fatDepth), depth);
      }
    }
  }
  return values;
}
