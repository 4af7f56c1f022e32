import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataPath, describeWithData } from '@tomokit/testing';
import { decodeVolume } from '@tomokit/volume-io';
import { readVolume } from '@tomokit/volume-io/node';
import { zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { writeNnunetFolder } from '../../../benchmark/src/nnunet-folder.js';
import { describeInChromium, downloadBy, drop, region, scratch, shown, textOf, view } from './harness.js';

const golden = (...parts) => dataPath('golden/nnunet', ...parts);

async function expectLabels(page, expected) {
  await page.getByRole('button', { name: /^Segment / }).click();
  const { data } = await decodeVolume((await downloadBy(page, 'Download labels')).bytes);
  const wanted = (await readVolume(golden(expected))).data;
  expect(data.filter((label, i) => label !== wanted[i]).length / wanted.length).toBeLessThan(0.0005);
}

describeWithData('a dropped nnU-Net', () =>
  describeInChromium('in the page', () => {
    it('gives the labels that nnU-Net gives, and asks for its axes', async () => {
      const page = await view();
      await drop(page, golden('cases/2d/input_0000.nii.gz'), golden('models/Dataset901_Abdomen'));
      await shown(page, 'input_0000');
      await page
        .getByLabel('Choose a model')
        .selectOption('Dataset901_Abdomen/nnUNetTrainer__nnUNetPlans__2d');
      await page.getByLabel('Axes of its training scans').selectOption('RAS');
      await expectLabels(page, 'cases/2d/labels_fp32.nii.gz');
      expect(await region(page, 'Result').innerText()).not.toContain('stored as');
    });

    it('detects with a model whose one label is aneurysms', async () => {
      const folder = scratch()('spots');
      const shape = { features: [4, 4], patch: [16, 16, 16], spacingMm: [9, 9, 9], folds: 1, epochs: 1 };
      await writeNnunetFolder(
        folder,
        { ...shape, structures: ['aneurysm'], trainer: 'nnUNetTrainerNoMirroring' },
        1,
      );
      const page = await view();
      await drop(page, golden('cases/ct-small/input_0000.nii.gz'), folder);
      await shown(page, 'input_0000');
      await page.getByRole('button', { name: /^Detect aneurysms/ }).click();
      await textOf(region(page, 'Result')).toMatch(/Score 0\.\d\d/);
      await page.getByLabel('Its label is aneurysms').click();
      await textOf(region(page, 'Model')).toMatch(/Segment organs/);
    });

    it("runs TotalSegmentator's zip, whose structures can be searched, shown and hidden", async () => {
      const [zip, root] = [scratch()('weights.zip'), golden('models/Dataset904_Organs6mm')];
      const names = readdirSync(root, { recursive: true }).filter((name) => /\.(json|pth)$/.test(name));
      const files = names.map((name) => [
        `Dataset298_TotalSegmentator_total_6mm_1559subj/${name}`,
        readFileSync(join(root, name)),
      ]);
      writeFileSync(zip, zipSync(Object.fromEntries(files)));
      const page = await view();
      await drop(page, golden('totalsegmentator/input.nii.gz'), zip);
      await shown(page, 'input');
      await expectLabels(page, 'totalsegmentator/labels-order1.nii.gz');
      await textOf(region(page, 'Result')).toMatch(/5 found/);

      const search = page.getByPlaceholder('Search 117 structures');
      await search.pressSequentially('left kidney, rib');
      await textOf(region(page, 'Result')).toMatch(/26 match/);
      await page.getByRole('button', { name: 'Only these' }).click();
      await search.fill('');
      const checked = await page
        .getByRole('list', { name: 'Organs' })
        .getByRole('checkbox')
        .evaluateAll((boxes) => boxes.map((box) => box.checked));
      expect(checked).toEqual([false, false, true, false, false]);
    });
  }),
);
