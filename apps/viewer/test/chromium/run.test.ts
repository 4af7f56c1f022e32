import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parseDetectionsCsv } from '@tomokit/annotations';
import { writeModel } from '@tomokit/model-file/node';
import { createAbdomenPhantom, createHeadPhantom } from '@tomokit/phantoms';
import { slidingWindowMethod } from '@tomokit/segmentation';
import { createRandom, distanceBetween, reorientLike } from '@tomokit/volume';
import { decodeVolume } from '@tomokit/volume-io';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it, onTestFinished } from 'vitest';
import {
  describeInChromium,
  downloadBy,
  drop,
  eventually,
  press,
  readout,
  region,
  scratch,
  shown,
  smallHead,
  textOf,
  tomokit,
  view,
  visit,
} from './harness.js';
import { eagerModel } from './reader.js';

/** In DICOM's usual axis order, so that the page has to turn it and turn it back. */
function asLps(scan) {
  const [m, [nx, ny]] = [scan.affine, scan.size];
  const affine = m
    .with(0, -m[0])
    .with(3, m[3] + m[0] * (nx - 1))
    .with(5, -m[5])
    .with(7, m[7] + m[5] * (ny - 1));
  return reorientLike(scan, { size: scan.size, affine });
}

async function start(page, model) {
  await page.getByLabel('Choose a model').selectOption(model);
  await page.getByRole('button', { name: /^(Detect|Segment) / }).click();
}

function expectAlike(csv, path) {
  const [found, expected] = [csv, readFileSync(path)].map((text) => parseDetectionsCsv(String(text)));
  expect(expected.length).toBeGreaterThan(0);
  expect(found).toHaveLength(expected.length);
  expected.forEach(({ centre, score }, i) => {
    expect(distanceBetween(found[i].centre, centre)).toBeLessThan(0.05);
    expect(found[i].score).toBeCloseTo(score, 5);
  });
  return expected;
}

describeInChromium('running a model', () => {
  it('can be cancelled, detects what the command does, and thresholds anew without the network', async () => {
    const at = scratch();
    const head = createHeadPhantom(createRandom(1), { fieldOfViewMm: [90, 90, 30], spacingMm: [1, 1, 1] });
    await writeVolume(at('head.nii.gz'), asLps(head.scan));
    writeFileSync(at('own.safetensors'), eagerModel());
    await tomokit('model', 'init', 'aneurysm', '--preset', 'paper', '--out', at('slow.safetensors'));
    const detect = (...more) =>
      tomokit('detect', at('head.nii.gz'), '--model', at('own.safetensors'), '--out', at('out'), ...more);
    const page = await view();
    await drop(page, at('head.nii.gz'), at('slow.safetensors'));
    await shown(page, 'head');
    const modelWorkers = () =>
      page.workers().filter((worker) => worker.url().includes('model.worker')).length;

    await start(page, 'slow.safetensors');
    await textOf(region(page, 'Model')).toMatch(/\d%/);
    expect(modelWorkers()).toBe(1);
    await page.getByRole('button', { name: 'Cancel' }).click();
    await eventually(modelWorkers).toBe(0);
    expect(await region(page, 'Result').count()).toBe(0);

    await page.getByLabel('Your own').setInputFiles(at('own.safetensors'));
    await start(page, 'own.safetensors');
    const cores = await page.evaluate(() => navigator.hardwareConcurrency);
    await region(page, 'Result').waitFor();
    await textOf(region(page, 'Result')).toContain(cores > 1 ? 'CPU threads' : 'one CPU thread');
    await detect();
    expectAlike((await downloadBy(page, 'Download CSV')).bytes, at('out/head/detections.csv'));

    // The command's own results are shown too, with their warnings.
    const served = await view(at());
    await textOf(region(served, 'Result')).toContain('The model is untrained');
    await detect('--threshold', 0.5);
    let best;
    for (const shows of [page, served]) {
      await shows.getByLabel('Threshold').fill('0.5');
      expect(modelWorkers()).toBe(0);
      await shows.locator('[aria-label=Detections][aria-busy=false]').waitFor();
      [best] = expectAlike((await downloadBy(shows, 'Download CSV')).bytes, at('out/head/detections.csv'));
      await shows.getByRole('button', { name: /^1 Score/ }).click();
      await textOf(readout(shows, 'Position')).toBe(
        best.centre.map((mm) => Number(mm.toFixed(1)).toFixed(1)).join(', '),
      );
      await press(shows, 'a', 'Control+Enter');
      await textOf(shows.getByRole('alert')).toContain('an accepted detection has no aneurysm yet');
      if (shows === page) continue;
      await press(shows, 'x', 'Control+s');
      await textOf(region(shows, 'Annotation').getByRole('status')).toBe('Unread');
    }
    expect(JSON.parse(readFileSync(at('tomokit-readings/head.verdicts.json'), 'utf8')).verdicts).toEqual([
      {
        centre: best.centre.map((mm) => expect.closeTo(mm, 3)),
        sizeMm: expect.closeTo(best.sizeMm, 3),
        score: expect.closeTo(best.score, 5),
        verdict: 'rejected',
      },
    ]);
    expect(readdirSync(at('tomokit-readings'))).toEqual(['head.verdicts.json']);
  });

  it("gives a model each of a scan's channels, as the command does", async () => {
    const at = scratch();
    const files = [0, 1].map((i) => at(`case_000${i}.nii.gz`));
    for (const [i, file] of files.entries())
      await writeVolume(file, asLps(createAbdomenPhantom(createRandom(i), { spacingMm: [8, 8, 8] }).scan));
    const channels = ['early', 'late'].map((name) => ({ name, normalisation: { method: 'z-score' } }));
    const config = {
      labels: ['background', 'one', 'two'],
      architecture: { kind: 'unet3d', baseWidth: 2, levels: 2 },
      preprocessing: { channels, axes: 'LPS', spacingMm: [10, 10, 12], patchVoxels: [32, 32, 16] },
      training: {},
    };
    await writeModel(at('own.safetensors'), slidingWindowMethod.init(config, 1));
    const page = await view();
    await drop(page, files[0], at('own.safetensors'));
    await shown(page, 'case_0000');
    await start(page, 'own.safetensors');
    await textOf(page.getByRole('alert')).toContain('NAME_0001 (late)');
    await drop(page, files[1]);
    await shown(page, 'case_0001');
    await start(page, 'own.safetensors');
    await region(page, 'Result').waitFor();
    await tomokit('segment', ...files, '--model', at('own.safetensors'), '--out', at('out'));
    const found = await decodeVolume((await downloadBy(page, 'Download labels')).bytes);
    const { data } = await readVolume(at('out/case/labels.nii.gz'));
    expect(found.data.filter((label, i) => label !== data[i]).length).toBeLessThan(
      data.filter(Boolean).length / 1000,
    );

    const [first, second] = await Promise.all(files.map(async (file) => gunzipSync(readFileSync(file))));
    first.writeInt16LE(4, 40);
    first.writeInt16LE(2, 48);
    writeFileSync(at('both.nii'), Buffer.concat([first, second.subarray(second.readFloatLE(108))]));
    await drop(page, at('both.nii'));
    await shown(page, 'both');
    await start(page, 'own.safetensors');
    await region(page, 'Result').waitFor();
    expect((await decodeVolume((await downloadBy(page, 'Download labels')).bytes)).data).toEqual(found.data);

    // A manifest lists them in another order.
    writeFileSync(
      at('manifest.csv'),
      'case,image_late,image_early\nlisted,case_0001.nii.gz,case_0000.nii.gz',
    );
    const served = await view(at('manifest.csv'));
    await shown(served, 'listed');
    await drop(served, at('own.safetensors'));
    await start(served, 'own.safetensors');
    await textOf(region(served, 'Result')).toContain('own.safetensors, ');
    expect((await decodeVolume((await downloadBy(served, 'Download labels')).bytes)).data).toEqual(
      found.data,
    );

    for (const [one, options] of [
      [page, ['channel 1', 'channel 0']],
      [served, ['LATE', 'EARLY']],
    ]) {
      const voxel = (await readout(one, 'Voxel').innerText()).split(', ').map(Number);
      for (const [i, label] of options.entries()) {
        const { data: values, size } = await readVolume(files[1 - i]);
        await one.getByLabel('Channel').selectOption({ label });
        const value = values[voxel[0] + size[0] * (voxel[1] + size[1] * voxel[2])];
        await eventually(async () => Number(await readout(one, 'Value').innerText())).toBeCloseTo(value, 0);
      }
    }
  });

  it('segments as the command does, and shows an evaluation with its reference', async () => {
    const at = scratch();
    const phantom = createAbdomenPhantom(createRandom(1), { spacingMm: [4, 4, 4] });
    await writeVolume(at('ct.nii.gz'), asLps(phantom.scan));
    await writeVolume(at('ct_label.nii.gz'), phantom.labels);
    await tomokit('model', 'init', 'organs', '--preset', 'tiny', '--seed', 4, '--out', at('own.safetensors'));
    const page = await view();
    await drop(page, at('ct.nii.gz'), at('own.safetensors'));
    await shown(page, 'ct');
    await start(page, 'aneurysm-starter');
    await textOf(page.getByRole('alert')).toContain('those of a CT');
    await start(page, 'own.safetensors');
    await region(page, 'Result').waitFor();
    await tomokit('segment', at('ct.nii.gz'), '--model', at('own.safetensors'), '--out', at('out'));
    const found = await decodeVolume((await downloadBy(page, 'Download labels')).bytes);
    const expected = await readVolume(at('out/ct/labels.nii.gz'));
    expect(found.affine).toEqual(expected.affine);
    const labelled = expected.data.filter(Boolean).length;
    expect(found.data.filter((label, i) => label !== expected.data[i]).length).toBeLessThan(labelled / 1000);
    const header = (text) => String(text).split('\n')[0];
    expect(header(readFileSync(at('out/ct/volumes.csv')))).toBe(
      header((await downloadBy(page, 'Download CSV')).bytes),
    );
    const organs = await page.getByRole('list', { name: 'Organs' }).innerText();
    await tomokit(
      'evaluate',
      'organs',
      '--truth',
      at(),
      '--pred',
      at('out'),
      '--out',
      at('scores'),
      '--pictures',
      0,
    );
    const served = await view(at());
    await textOf(served.getByRole('list', { name: 'Organs' })).toBe(organs);
    await textOf(region(served, 'Worst first')).toMatch(/Dice 0\.\d{3}\s+ct/);
    const reference = await fetch(`${served.url()}api/references/ct`);
    expect(
      Buffer.from((await decodeVolume(await reference.arrayBuffer())).data).equals(
        asLps(phantom.labels).data,
      ),
    ).toBe(true);
    const picture = () =>
      region(served, 'Coronal')
        .locator('canvas')
        .evaluate((canvas) => canvas.toDataURL());
    const outlined = await picture();
    await served.getByLabel('Outline the reference').uncheck();
    await eventually(async () => (await picture()) === outlined).toBe(false);
  });

  it('gets threads on a static host that sends no headers, and runs there once it is gone', async () => {
    const at = scratch();
    await writeVolume(at('small.nii.gz'), smallHead());
    await tomokit('model', 'init', 'aneurysm', '--preset', 'tiny', '--out', at('own.safetensors'));
    const { preview } = await import('vite');
    const outDir = join(import.meta.dirname, '../../dist');
    const host = await preview({
      configFile: false,
      base: '/any/path/',
      build: { outDir },
      preview: { host: '127.0.0.1', port: 0 },
    });
    onTestFinished(() => host.close());
    const page = await visit(host.resolvedUrls.local[0]);
    await eventually(() => page.evaluate('crossOriginIsolated').catch(() => false)).toBe(true);
    await page.waitForLoadState('networkidle');
    await host.close();
    await page.reload();
    await drop(page, at('small.nii.gz'), at('own.safetensors'));
    await page.getByRole('button', { name: 'Detect aneurysms' }).click();
    await textOf(region(page, 'Result')).toContain('The model is untrained');
    expect(await page.evaluate('crossOriginIsolated')).toBe(true);
    expect(await page.evaluate(async () => (await fetch('licences.txt')).text())).toMatch(
      /@niivue\/niivue.*@tensorflow\/tfjs-core/s,
    );
  });
});
