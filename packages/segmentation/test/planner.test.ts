import { createVolume, labelMapOn, scalingAffine } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { planSegmentation } from '../src/index.js';

/** Four scans of 16³ voxels, in which each label is a cube of 4³ from its corner. */
async function planFor(corners, { names = ['a', 'b'], count = 4, ...options } = {}) {
  const data = Uint8Array.from({ length: 16 ** 3 }, (_, i) => {
    const at = [i % 16, (i >> 4) % 16, i >> 8];
    return (
      1 + corners.findIndex((corner) => corner.every((from, axis) => at[axis] >= from && at[axis] < from + 4))
    );
  });
  const scan = createVolume(
    Float32Array.from(data, (label, i) => 1 + label + (i % 3)),
    { size: [16, 16, 16], affine: scalingAffine([1, 1, 1]), space: 'RAS' },
  );
  const cases = Array.from({ length: count }, (_, n) => ({
    name: `c${n}`,
    load: async () => ({ scan, labels: labelMapOn(scan, data) }),
  }));
  const labels = ['background', ...names.slice(0, corners.length)];
  const { training, preprocessing } = (
    await planSegmentation(cases, { labels, channels: ['MR'], ...options })
  ).config;
  return {
    ...training.augmentation,
    clip: preprocessing.channels[0].normalisation.clip,
    predicted: preprocessing.mirrorAxes.map((axis) => 'xyz'[axis]).join(''),
  };
}

it.each([
  ['one label in the middle', '6,6,6', 'xyz'],
  ['twins left and right', '1,6,6 11,6,6', 'yz'],
  ['twins in front and behind', '6,1,6 6,11,6', 'xz'],
  ['twins above and below', '6,6,1 6,6,11', 'xy'],
  ['one label far up and a little to the left', '4,6,12', 'y'],
])('mirrors %s only where no side is lost', async (_, corners, axes) => {
  const plan = await planFor(corners.split(' ').map((corner) => corner.split(',').map(Number)));
  expect([plan.mirror.axes, plan.predicted]).toEqual([axes, axes]);
});

it('believes a side in a name', async () => {
  expect((await planFor([[6, 6, 6]], { names: ['kidney_left'] })).mirror.axes).toBe('yz');
});

it('augments a longer run more', async () => {
  const plans = await Promise.all(
    [{ steps: 300 }, { epochs: 500 }, { steps: 5000 }].map((length) => planFor([[6, 6, 6]], length)),
  );
  expect(plans.map(({ mirror, spline }) => [mirror.axes, !!spline])).toEqual([
    ['x', false],
    ['xyz', false],
    ['xyz', true],
  ]);
});

it('does not predict on mirror images that the user took out of training', async () => {
  const change = (config) => ({
    ...config,
    training: { ...config.training, augmentation: { mirror: { axes: 'z' } } },
  });
  expect((await planFor([[6, 6, 6]], { change })).predicted).toBe('z');
});

it.each([
  ['CT', 4, [1, 5], true],
  ['CT', 20, [2, 4], false],
  ['MR', 4, undefined, false],
])('allows for other contrast phases only with few CTs: %s, %i', async (name, count, clip, varies) => {
  const plan = await planFor([[6, 6, 6]], { channels: [name], count });
  expect([plan.clip, !!plan.labelContrast]).toEqual([clip, varies]);
});
