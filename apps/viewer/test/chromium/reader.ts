// What a reader does in the page, and the folders that they do it with.
import { readFileSync } from 'node:fs';
import { aneurysmPresets, initAneurysmModel } from '@tomokit/aneurysm-detection';
import { parseReading } from '@tomokit/annotations';
import { encodeModel } from '@tomokit/model-file';
import { writeVolume } from '@tomokit/volume-io/node';
import { press, region, scratch, smallHead, textOf } from './harness.js';

export const status = (page) => textOf(region(page, 'Annotation').getByRole('status'));
export const sizes = (page) => textOf(page.getByRole('list', { name: 'Aneurysms' }));
export const alertOf = (page) => textOf(page.getByRole('alert').last());
export const readingIn = (file) => parseReading(readFileSync(file, 'utf8'));

/** Marks an aneurysm of so many slices from the crosshair up, and leaves the crosshair on its dome. */
export const markUp = (page, slices) => press(page, 'm', 'c', ...Array(slices).fill('ArrowUp'), 'c');

/** A folder with another small head under each name. */
export async function heads(...names) {
  const at = scratch();
  for (const [i, name] of names.entries()) await writeVolume(at(`${name}.nii.gz`), smallHead(i));
  return at;
}

/** Untrained, with probabilities round its threshold, so that it finds several things in any head. */
export function eagerModel(card = {}) {
  const { tiny } = aneurysmPresets;
  const training = { ...tiny.training, outputPrior: 0.5 };
  const model = initAneurysmModel({ preset: { ...tiny, training, threshold: 0.502 } });
  return encodeModel({
    ...model,
    metadata: { ...model.metadata, card: { ...model.metadata.card, ...card } },
  });
}

/** Another tab of the same browser. */
export async function newTab(page, url = page.url()) {
  const tab = await page.context().newPage();
  await tab.goto(url);
  return tab;
}

/** Reloads, and gives whether the page warned first. */
export async function reloadWarned(page) {
  let warned = false;
  const accept = (question) => ((warned = true), question.accept());
  page.on('dialog', accept);
  await page.reload();
  page.off('dialog', accept);
  return warned;
}
