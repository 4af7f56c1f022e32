import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHeadPhantom } from '@tomokit/phantoms';
import { createRandom, volumeOn } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { readRows, smallData } from './small-data.js';

it('passes a sound cohort, and finds a CT that is not in Hounsfield units', async () => {
  const { at, body } = await smallData();
  await writeFileAtomically(
    at('sound.csv'),
    'case,image,label,label_names\na,body.nii.gz,organ.nii.gz,1=liver',
  );
  expect(await tomokit('check', at('sound.csv'))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('0 errors'),
  });

  await writeVolume(
    at('raw.nii'),
    volumeOn(
      body,
      body.data.map((value) => value + 1024),
    ),
  );
  await writeFileAtomically(
    at('m.csv'),
    'case,image,label\n<b>/..,raw.nii,organ.nii.gz\nb,body.nii.gz,\nc,body.nii.gz,organ.nii.gz',
  );
  expect((await tomokit('check', at('m.csv'), '--labels', '1=liver', '--out', at('out'))).status).toBe(1);
  expect(readRows(at('out/problems.csv')).map(({ code }) => code)).toEqual([
    'listing',
    'not-hounsfield',
    'unread',
    'duplicate',
  ]);
  const page = readFileSync(at('out/check.html'), 'utf8');
  expect(page).not.toContain('<b>');
  const pictures = [...page.matchAll(/src="(.*?)"/g)].map(([, name]) => existsSync(join(at('out'), name)));
  expect(pictures).toEqual([true, true, true]);
});

it('says that a cohort has no references, and train says how to give it some', async () => {
  const { at } = await smallData();
  await writeFileAtomically(at('bare.csv'), 'case,image\na,body.nii.gz');
  expect((await tomokit('check', at('bare.csv'))).stdout).toContain('No case has an annotation or a label');
  for (const [task, advice] of Object.entries({ aneurysm: 'tomokit view', organs: 'label maps' }))
    expect((await tomokit('train', task, at('bare.csv'), '--out', at('run'))).stderr).toContain(advice);
});

it('finds points outside the head, and an aneurysm that the skull strip would cut', async () => {
  const { at } = await smallData();
  const { scan } = createHeadPhantom(createRandom(1), { spacingMm: [1.4, 1.4, 1.4] });
  const { affine, size } = scan;
  const [x, y, z] = [0, 1, 2].map(
    (axis) => (share) => affine[4 * axis + 3] + affine[5 * axis] * share * (size[axis] - 1),
  );
  await writeVolume(at('P1/volume.nii'), scan);
  await writeFileAtomically(
    at('P1/F.csv'),
    `x,y,z,radius\n${x(0.02)},${y(0.02)},${z(0.5)},1\n${x(0.1)},${y(0.5)},${z(0.5)},2`,
  );
  const { status, stdout } = await tomokit('check', at('P1'), '--json', '--threads', 1, '--out', at('out'));
  expect(status).toBe(1);
  expect(JSON.parse(stdout).problems.filter(({ severity }) => severity === 'error')).toMatchObject([
    { case: 'P1', code: 'aneurysm-outside-head' },
    { case: 'P1', code: 'aneurysm-outside-mask' },
  ]);
  expect(existsSync(at('out/overlays/1-P1-aneurysm.png'))).toBe(true);
});
