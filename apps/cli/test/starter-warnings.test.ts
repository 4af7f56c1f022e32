import { createHeadPhantom } from '@tomokit/phantoms';
import { createRandom, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallData } from './small-data.js';

it('warns when the aneurysm starter gets a scan whose vessels hardly stand out', async () => {
  const { at } = await smallData();
  const { scan } = createHeadPhantom(createRandom(1), { aneurysms: 0, fieldOfViewMm: [90, 90, 40] });
  const flat = Float32Array.from(scan.data, (value) => Math.min(value, 100 + 0.2 * value));
  await writeVolume(at('flat.nii.gz'), volumeOn(scan, flat));
  const options = ['--model', 'aneurysm-starter', '--out', at('flat-out'), '--threads', 1];
  const { stderr } = await tomokit('detect', at('flat.nii.gz'), ...options);
  expect(stderr).toContain('check that it is a time-of-flight MR angiogram');
});
