import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataPath, scratchFolder } from '@tomokit/testing';
import { createNnunetLabeller } from '../src/index.js';

export const golden = (...parts) => dataPath('golden/nnunet', ...parts);
export const abdomen = (name) => golden(`models/Dataset901_Abdomen/nnUNetTrainer__nnUNetPlans__${name}`);
export const organs6mm = golden('models/Dataset904_Organs6mm');

export const differingShare = (a, b) =>
  a.data.reduce((count, label, i) => count + (label !== b.data[i]), 0) / a.data.length;

export async function labelWith(model, scan, options) {
  const labeller = createNnunetLabeller(await model);
  return labeller.label(scan, options).finally(labeller.dispose);
}

/** A copy of a model's folder, with one of its JSON files edited. */
export function edited(folder, file, edit) {
  const copy = join(scratchFolder(), 'model');
  cpSync(folder, copy, { recursive: true });
  const content = JSON.parse(readFileSync(join(copy, file), 'utf8'));
  edit(content);
  writeFileSync(join(copy, file), JSON.stringify(content));
  return copy;
}
