import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { readDataset } from '@tomokit/datasets/node';
import { evaluateAneurysms, evaluateOrgans } from '@tomokit/experiments/node';
import { createErrorPictures, writeReport } from '@tomokit/report/node';
import { expect, it } from 'vitest';
import { writeCohort } from './cohort.js';

it('writes a report with pictures, and replaces one of the other task whole', async () => {
  const at = await writeCohort();
  const dataset = await readDataset(at());
  const pictures = createErrorPictures(dataset);
  const files = () => readdirSync(at('report'), { recursive: true });

  const aneurysms = await evaluateAneurysms(dataset, at('pred'));
  const first = await writeReport(at('report'), aneurysms, { errors: await pictures.render(aneurysms) });
  expect(first.summary).toMatchObject({ lesions: 2, found: 0, falsePositives: 2 });
  expect(readFileSync(first.page, 'utf8').match(/<img/g)).toHaveLength(4);
  expect(files()).toContain('lesions.csv');

  await expect(pictures.render(await evaluateOrgans(dataset, at('pred')))).rejects.toThrow(/onLabels/);
  const organs = await evaluateOrgans(dataset, at('pred'), { onLabels: pictures.onLabels });
  const second = await writeReport(at('report'), organs, { errors: await pictures.render(organs) });
  expect(second.summary.overall.dice.mean).toBeCloseTo(256 / 257, 12);
  expect(readFileSync(second.page, 'utf8').match(/<img/g)).toHaveLength(2);
  expect(files().filter((name) => /lesions|froc|mistakes/.test(name))).toEqual([]);
});

it("keeps a file that is not a report's, and then writes nothing", async () => {
  const at = await writeCohort();
  writeFileSync(at('pred', 'cases.csv'), 'mine');
  const evaluation = await evaluateOrgans(await readDataset(at()), at('pred'));
  await expect(writeReport(at('pred'), evaluation)).rejects.toThrow(
    /cases.csv: this is not an earlier result/,
  );
  expect(readdirSync(at('pred'))).toEqual(['a', 'b', 'cases.csv']);
});
