// How cases, models and evaluations come into the page.
import { signal } from '@preact/signals';
import { aboutFile } from '@tomokit/volume/internal';
import type { Folder } from '../api.js';
import { type DroppedCase, droppedCase, loneCompanions, sortDropped } from '../cases/dropped.js';
import { fetchFile, servedCase } from '../cases/served.js';
import type { CaseSource } from '../cases/source.js';
import { showError } from './alert.js';
import { cases, current, nextUnread, openCase } from './cases.js';
import { chooseStop, chosenStop, evaluation, stops } from './evaluation.js';
import { addModel } from './models.js';

export const folder = signal<Folder>();
const droppedAs = new WeakMap<CaseSource, DroppedCase>();

export async function openFolder(served: Folder): Promise<void> {
  folder.value = served;
  cases.value = served.cases.map(servedCase);
  if (served.scores) await fetchFile(served.scores).then(addScores).catch(showError);
  const beforeReload = cases.value[(history.state as { case: number } | null)?.case ?? -1];
  if (!beforeReload && stops.value.length > 0) return chooseStop(0);
  const first = beforeReload ?? nextUnread() ?? cases.value[0];
  if (first) await openCase(first);
}

/** They take the place of earlier dropped cases of the same names. */
async function addCases(dropped: readonly DroppedCase[]): Promise<void> {
  const added = dropped.map(droppedCase);
  added.forEach((source, i) => droppedAs.set(source, dropped[i]));
  const names = new Set(added.map(({ name }) => name));
  cases.value = [...cases.value.filter((one) => !droppedAs.has(one) || !names.has(one.name)), ...added];
  // Of a study's series, the scan is the one with the most slices.
  const most = Math.max(...dropped.map(({ scan }) => scan.length));
  await openCase(added[dropped.findIndex(({ scan }) => scan.length === most)]);
}

async function addScores(file: File): Promise<void> {
  const { evaluationOf } = await import('../cases/scores.js');
  const text = await file.text();
  evaluation.value = await aboutFile(file.name, () => evaluationOf(text));
  chosenStop.value = undefined;
}

export async function openFiles(files: readonly File[]): Promise<void> {
  const models = files.filter(({ name }) => /\.safetensors$/i.test(name));
  const scores = files.find(({ name }) => /(^|\/)scores\.json$/.test(name));
  const [dropped, companions] = [await sortDropped(files), loneCompanions(files)];
  const shown = current.value && droppedAs.get(current.value);
  const tasks = [];
  if (models.length === 1) tasks.push(addModel(models[0]));
  if (scores) tasks.push(addScores(scores));
  if (dropped.length > 0) tasks.push(addCases(dropped));
  else if (shown && Object.keys(companions).length > 0) tasks.push(addCases([{ ...shown, ...companions }]));
  if (tasks.length === 0 && files.length > 0) {
    const what = files.length === 1 ? `${files[0].name} is no scan` : 'These files hold no scan';
    throw new Error(`${what}. Give NIfTI, NRRD, MetaImage or DICOM, and any annotation along with its scan.`);
  }
  await Promise.all(tasks);
}
