import { createAbdomenPhantom } from '@tomokit/phantoms';
import { scratchFolder } from '@tomokit/testing';
import { createRandom, multiplyAffines, scalingAffine, toClosestRas, volumeOn } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';

const phantom = createAbdomenPhantom(createRandom(1), { spacingMm: [4, 4, 4] });
const [scan, truth] = [phantom.scan, phantom.labels].map(toClosestRas);
const turned = (signs) =>
  volumeOn({ ...scan, affine: multiplyAffines(scalingAffine(signs), scan.affine) }, scan.data);

async function segment(volume, ...more) {
  const folder = scratchFolder();
  await writeVolume(`${folder}/ct.nii`, volume);
  const options = ['--model=organs-starter', `--out=${folder}/out`, '--threads=1', ...more];
  const result = await tomokit('segment', `${folder}/ct.nii`, ...options);
  return { ...result, labels: async () => (await readVolume(`${folder}/out/ct/labels.nii.gz`)).data };
}

it('fails a prone scan that is stored as supine', async () => {
  const { status, stderr } = await segment(turned([-1, -1, 1]));
  expect(status).toBe(1);
  expect(stderr).toMatch(/prone scan is stored as supine.*--allow wrong-orientation/s);
});

it('labels situs inversus once it is allowed', async () => {
  const { stderr, labels } = await segment(turned([-1, 1, 1]), '--allow=mirrored');
  expect(stderr).toContain('the liver lies on the left');
  const liver = (await labels()).filter((_, voxel) => truth.data[voxel] === 1);
  expect(liver.filter((label) => label === 1).length / liver.length).toBeGreaterThan(0.9);
});

it('finds no organ in a limb of soft tissue', async () => {
  const size = [40, 40, 40];
  const data = new Int16Array(40 ** 3).map((_, i) => {
    const radius = Math.hypot((i % 40) - 20, (Math.floor(i / 40) % 40) - 20);
    return radius < 3 ? 600 : radius < 16 ? 60 : radius < 19 ? -100 : -1000;
  });
  const { labels } = await segment(volumeOn({ size, affine: scalingAffine([5, 5, 5]) }, data));
  expect(new Set(await labels())).toEqual(new Set([0]));
});
