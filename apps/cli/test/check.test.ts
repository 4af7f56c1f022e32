import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHeadPhantom } from '@tomokit/phantoms';
import { createRandom, volumeOn } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';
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

it('passes an MR cohort with the settings that its error asks for', async () => {
  const { at, body } = await smallData();
  await writeVolume(
    at('mr.nii'),
    volumeOn(
      body,
      body.data.map((value) => Math.max(value + 200, 0)),
    ),
  );
  await writeFileAtomically(at('mr.csv'), 'case,image,label,label_names\na,mr.nii,organ.nii.gz,1=liver');
  const { status, stdout } = await tomokit('check', at('mr.csv'));
  expect(status).toBe(1);
  await writeFileAtomically(at('mr.yaml'), /"(preprocessing.*?)"/.exec(stdout)[1]);
  expect((await tomokit('check', at('mr.csv'), '--config', at('mr.yaml'))).status).toBe(0);
});

it('counts cases and aneurysms, treated ones apart', async () => {
  const { at } = await smallCohort();
  await writeFileAtomically(at('p0.csv'), 'x,y,z,radius,status\n11,12,10,3,\n20,8,10,1,\n5,8,10,1,treated');
  await writeFileAtomically(
    at('m.csv'),
    'case,image,annotation\na,p0.nii.gz,p0.csv\nb,p1.nii.gz,p1.csv\nc,p2.nii.gz,none\nd,p3.nii.gz,',
  );
  expect((await tomokit('check', at('m.csv'))).stdout).toContain(
    'Aneurysms: 3 in 2 cases, and 1 treated or uncertain; 1 case with none, 1 unread',
  );
  expect(JSON.parse((await tomokit('check', at('m.csv'), '--json')).stdout)).toMatchObject({
    cases: 4,
    aneurysms: { aneurysms: 3, ignored: 1, casesWith: 2, casesWithout: 1 },
  });
});

it('passes a cohort of CT angiograms, and finds a CT among MR scans', async () => {
  const { at } = await smallCohort();
  const scan = await readVolume(at('p0.nii.gz'));
  await writeVolume(
    at('ct.nii'),
    volumeOn(
      scan,
      scan.data.map((value, i) => (i < 1400 ? -1000 : value - 70)),
    ),
  );
  const rows = 'case,image,annotation\na,ct.nii,p0.csv';
  await writeFileAtomically(at('ct.csv'), rows);
  await writeFileAtomically(at('mixed.csv'), `${rows}\nb,p1.nii.gz,p1.csv`);
  expect((await tomokit('check', at('ct.csv'))).status).toBe(0);
  expect((await tomokit('check', at('mixed.csv'))).stdout).toMatch(/error: a: .*those of a CT/);
});
