import { dirname, join, relative } from 'node:path';
import { parseTable } from '@tomokit/annotations';
import { aboutFile } from '@tomokit/volume/internal';
import { caseName } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { type Case, healthy } from '../../dataset.js';
import { warnOf } from '../../findings.js';
import { type Item, isVolume, listFolder, pathNamed } from '../folders.js';
import { isLesionMask } from '../lesions.js';
import { type Layout, listingOf } from './layout.js';

/** The subjects whose every row says `control`. */
async function readControls(file: string | undefined): Promise<Set<string>> {
  if (!file) return new Set();
  const { rows } = await aboutFile(file, async () =>
    parseTable(await readText(file), { required: ['participant_id'] }),
  );
  const controls = new Set(rows.map(({ cells }) => cells.participant_id));
  for (const { cells } of rows)
    if (cells.group?.toLowerCase() !== 'control') controls.delete(cells.participant_id);
  return controls;
}

async function angiogramsOf(subject: string): Promise<Item[]> {
  const sessions = (await listFolder(subject)).filter(({ name }) => name.startsWith('ses-'));
  const folders = [subject, ...sessions.map(({ path }) => path)];
  const items = await Promise.all(folders.map((folder) => listFolder(join(folder, 'anat'))));
  return items.flat().filter((item) => isVolume(item) && caseName(item.name).endsWith('_angio'));
}

/** BIDS angiograms, with lesion masks and controls as the Lausanne data set has them. */
export const bids: Layout = async (root, items) => {
  const subjects = items.filter(({ name, isFolder }) => isFolder && name.startsWith('sub-'));
  if (subjects.length === 0) return undefined;
  const controls = await readControls(pathNamed(items, /^participants\.tsv$/));
  const cases: Case[] = [];
  for (const { name: patient, path } of subjects)
    for (const { path: image } of await angiogramsOf(path)) {
      const name = caseName(image).replace(/_angio$/, '');
      const folder = join(root, 'derivatives', 'manual_masks', relative(root, dirname(image)));
      const masks = (await listFolder(folder)).filter(isLesionMask);
      // Masks of another run of the session say nothing about this one.
      const isMarked = masks.length > 0 && masks.every((mask) => mask.name.startsWith(`${name}_desc-`));
      const isControl = masks.length === 0 && controls.has(patient);
      cases.push({ name, image, patient, annotation: isMarked ? folder : isControl ? healthy : undefined });
    }
  const scanned = new Set(cases.map(({ patient }) => patient));
  const others = subjects.map(({ name }) => name).filter((name) => !scanned.has(name));
  return listingOf('BIDS', cases, warnOf(others, 'no-scan', 'these subjects have no angiogram'));
};
