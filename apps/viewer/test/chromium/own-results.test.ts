import { cpSync, existsSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { formatDetectionsCsv } from '@tomokit/annotations';
import { scanHash } from '@tomokit/datasets/node';
import { dicomSlices, saveDicom } from '@tomokit/testing';
import { applyAffine } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically as write } from '@tomokit/volume/node/internal';
import { expect, it } from 'vitest';
import {
  describeInChromium,
  drop,
  press,
  readout,
  region,
  scratch,
  shown,
  smallHead,
  textOf,
  tomokit,
  view,
} from './harness.js';
import { alertOf, eagerModel, markUp, status } from './reader.js';

/** Heads `a` and `b` under a manifest, each with an aneurysm at this x. */
async function cohort(at, folder, seed, x = 14) {
  for (const [i, name] of ['a', 'b'].entries())
    await writeVolume(at(folder, `${name}.nii.gz`), smallHead(seed + i));
  await write(at(folder, 'points.csv'), `x,y,z,radius\n${x},12,10,3\n`);
  await write(
    at(folder, 'manifest.csv'),
    'case,image,annotation\na,a.nii.gz,points.csv\nb,b.nii.gz,points.csv\n',
  );
}

/** Scores another tool's predictions, which have found nothing. */
async function scoreMisses(at, truth, out = 'scores', names = ['a', 'b']) {
  for (const name of names) await write(at('found', name, 'detections.csv'), formatDetectionsCsv([]));
  await tomokit(
    'evaluate',
    'aneurysm',
    '--truth',
    at(truth),
    '--pred',
    at('found'),
    '--out',
    at(out),
    '--pictures',
    0,
  );
}

const mistake = (page) => region(page, 'Axial').locator('.mistake');

describeInChromium('results and scores', () => {
  it('go with the scan that they were computed from, and tell of a failure or of training on it', async () => {
    const at = scratch();
    await cohort(at, 'site/first', 0);
    await cohort(at, 'site/second', 2);
    await write(at('own.safetensors'), eagerModel({ trainingScans: [scanHash(smallHead(0))] }));
    const detect = (data, out) =>
      tomokit(
        'detect',
        at('site', data),
        '--model',
        at('own.safetensors'),
        '--out',
        at('site', out),
        '--threads',
        1,
      );
    await detect('first', 'out1');
    truncateSync(at('site/second/b.nii.gz'), 400);
    await expect(detect('second', 'out2')).rejects.toThrow('1 of 2');
    let page = await view(at('site'));
    await textOf(region(page, 'Cases')).toMatch(/first\/a\s+trained on.*second\/b\s+failed/s);
    await textOf(region(page, 'Result')).toContain('trained on this scan');
    await page.getByRole('button', { name: /^second\/\s*b/ }).click();
    await alertOf(page).toMatch(/cannot be opened.*truncated/s);

    renameSync(at('site'), at('moved'));
    await writeVolume(at('moved/second/b.nii.gz'), smallHead(3));
    await writeVolume(at('moved/first/b.nii.gz'), smallHead(7));
    page = await view(at('moved'));
    const stored = async (name) =>
      (await (await fetch(`${page.url()}api/results/${name}`)).json()).own?.searched;
    expect(await stored('first/a')).toBe('out1/a/searched.nii.gz');
    expect(await stored('second/a')).toBe('out2/a/searched.nii.gz');
    await shown(page, 'first/a');
    await press(page, '.');
    await textOf(region(page, 'Stored results')).toContain('out1 was computed from another scan');
    expect(await region(page, 'Result').count()).toBe(0);
    await press(page, '.', '.');
    await textOf(region(page, 'Stored results')).toMatch(/In out2, the case b failed: .*truncated/);
  });

  it('of an earlier tomokit that show no scan are offered, and not shown unasked', async () => {
    const at = scratch();
    await cohort(at, 'first', 0);
    await cohort(at, 'second', 2);
    const head = smallHead();
    await writeVolume(at('out/a/labels.nii.gz'), { ...head, data: new Uint8Array(head.data.length) });
    const result = { cells: {}, details: { volumes: [] }, findings: [] };
    await write(at('out/a/finished.json'), JSON.stringify({ version: 1, result }));
    await write(at('out/cohort.csv'), 'case,input,task,status\na,gone/a.nii.gz,organs,ok\n');
    const page = await view(at());
    await textOf(region(page, 'Stored results')).toContain('nothing shows that it is of this scan');
    expect(await region(page, 'Result').count()).toBe(0);
    await page.getByRole('button', { name: 'Show it all the same' }).click();
    await textOf(region(page, 'Result')).toContain('From tomokit segment');
  });

  it('open the scans that were scored, and save a correction there', async () => {
    const at = scratch();
    await cohort(at, 'seen', 0, 10);
    await cohort(at, 'unseen', 2);
    await scoreMisses(at, 'unseen');
    const dropped = await view();
    await drop(dropped, at('seen'), at('unseen'), at('scores'));
    await region(dropped, 'Mistakes').getByRole('button', { name: 'Next in this list' }).click();
    await mistake(dropped).waitFor();
    await shown(dropped, 'unseen/a');

    const page = await view(at());
    await mistake(page).waitFor();
    await markUp(page, 2);
    await press(page, 'Control+s');
    await status(page).toBe('Read: 2 aneurysms');
    const hasReadings = (folder) => existsSync(at(folder, 'tomokit-readings'));
    expect(['seen', 'unseen'].map(hasReadings)).toEqual([false, true]);

    cpSync(at('seen/b.nii.gz'), at('unseen/b.nii.gz'));
    await press(page, 'ArrowRight');
    await alertOf(page).toContain('scored as b is not here');
    expect(await mistake(page).count()).toBe(0);
  });

  it('that name no scan are joined by their references, or else only if the reader agrees', async () => {
    const at = scratch();
    await cohort(at, 'seen', 0, 10);
    await cohort(at, 'unseen', 2);
    await scoreMisses(at, 'unseen');
    const earlier = JSON.parse(readFileSync(at('scores/scores.json'), 'utf8'), (key, value) =>
      ['scan', 'predictionSha256'].includes(key) ? undefined : value,
    );
    writeFileSync(at('scores/scores.json'), JSON.stringify(earlier));
    let page = await view(at());
    await mistake(page).waitFor();
    await textOf(region(page, 'Cases')).toContain('the data set is unseen');

    rmSync(at('unseen'), { recursive: true });
    page = await view(at());
    await shown(page, 'a');
    await press(page, 'ArrowRight');
    await alertOf(page).toContain('not among these cases');

    for (const name of ['manifest.csv', 'points.csv']) rmSync(at('seen', name));
    await page.reload();
    await shown(page, 'a');
    const questions = [];
    page.on('dialog', (question) => (questions.push(question.message()), question.accept()));
    await press(page, 'ArrowRight');
    await shown(page, 'b');
    await mistake(page).waitFor();
    expect(questions.at(-1)).toContain('do not say which scans');
  });

  it('of DICOM find their folders by pseudonym and content', async () => {
    const at = scratch();
    const heights = [0, 1, 2, 3];
    saveDicom(at('all/images/Panza'), dicomSlices(heights));
    saveDicom(at('all/images/Quixote'), dicomSlices(heights, { study: '2.25.2', id: 'other', slope: 2 }));
    const centre = applyAffine((await readVolume(at('all/images/Quixote'))).affine, [1, 1, 2]);
    await write(at('all/points/Quixote.csv'), `x,y,z,radius\n${centre},1\n`);
    await scoreMisses(at, 'all', 'all/scores', ['Quixote']);
    expect(readFileSync(at('all/scores/scores.json'), 'utf8')).not.toContain('Quixote');
    const [served, dropped] = [await view(at('all')), await view()];
    await mistake(served).waitFor();
    await textOf(readout(served, 'Voxel')).toBe('1, 1, 2');
    expect(await served.locator('body').innerText()).not.toMatch(/Quixote|Panza/);
    await drop(dropped, at('all'));
    await region(dropped, 'Mistakes').getByRole('button', { name: 'Next in this list' }).click();
    await mistake(dropped).waitFor();
    await shown(dropped, 'all/images/Quixote');
  });

  it("are read with the manifests of a folder that is laid out as the demo's", async () => {
    const at = scratch();
    await cohort(at, 'demo/aneurysm/scans', 0);
    await scoreMisses(at, 'demo/aneurysm/scans', 'demo/aneurysm/scores');
    const organs = (name) => at('demo/organs', name);
    const head = smallHead(5);
    await writeVolume(organs('scans/ct.nii.gz'), head);
    for (const file of ['scans/truth.nii.gz', 'predictions/ct/labels.nii.gz'])
      await writeVolume(organs(file), { ...head, data: Uint8Array.from(head.data, (value) => value > 300) });
    await write(
      organs('scans/manifest.csv'),
      'case,image,label,label_names\nct,ct.nii.gz,truth.nii.gz,1=liver\n',
    );
    const words = ['--truth', organs('scans'), '--pred', organs('predictions'), '--out', organs('scores')];
    await tomokit('evaluate', 'organs', ...words, '--pictures', 0);
    const page = await view(at('demo'));
    await shown(page, 'aneurysm/scans/a');
    await textOf(region(page, 'Cases')).toContain('2 of 3 read');
    await press(page, 'ArrowLeft');
    await shown(page, 'organs/scans/ct');
    await textOf(region(await view(at('demo/aneurysm')), 'Cases')).toContain('2 of 2 read');
    await textOf(region(await view(at('demo/organs')), 'Cases')).toMatch(/^CASES\s+1\s.*\sct$/s);
  });
});
