// How cases, models and evaluations come into the page.
import { signal } from '@preact/signals';
import { aboutFile } from '@tomokit/volume/internal';
import type { Folder, FolderScores } from '../api.js';
import { fetched } from '../cases/connection.js';
import { droppedCase, placeOf } from '../cases/dropped.js';
import { fetchFile, servedCase } from '../cases/served.js';
import {
  type DroppedCase,
  isDicom,
  isNamedAsLabels,
  loneCompanions,
  sortDropped,
} from '../cases/sort-dropped.js';
import type { CaseSource } from '../cases/source.js';
import { showError } from './alert.js';
import { bookmark, cases, current, nextUnread, openCase } from './cases.js';
import { candidatesOf, chooseStop, chosenStop, evaluation, stops } from './evaluation.js';
import { overlayLabels } from './label-maps.js';
import { addModel, addNnunets, nnunetFiles } from './models.js';
import { scan } from './view.js';

export const folder = signal<Folder>();
const droppedAs = new WeakMap<CaseSource, DroppedCase>();

export async function openFolder(served: Folder): Promise<void> {
  const { place, stop = -1 } = bookmark();
  folder.value = served;
  cases.value = served.cases.map(servedCase);
  if (served.scores.length > 0) await showScores(served.scores).catch(showError);
  const beforeReload = cases.value.find((one) => one.place === place);
  const at = beforeReload ? stop : 0;
  const [scored] = at in stops.value ? candidatesOf(stops.value[at]) : [];
  if (beforeReload && at in stops.value) chosenStop.value = at;
  const first = beforeReload ?? scored ?? nextUnread() ?? cases.value[0];
  await openCase(first);
  if (first === scored && current.value === first) await chooseStop(at);
}

function freeName({ name, path }: DroppedCase, taken: ReadonlySet<string>): string {
  let free = taken.has(name) ? path : name;
  for (let count = 2; taken.has(free); count++) free = `${path} (${count})`;
  return free;
}

/** A scan that was dropped before keeps its name and its row. Any other is a new case, whatever it is called. */
async function listCases(dropped: readonly DroppedCase[]): Promise<CaseSource[]> {
  const places = await Promise.all(dropped.map(placeOf));
  const listed = new Map(cases.value.map((one) => [one.place, one]));
  const taken = new Set(cases.value.map(({ name }) => name));
  const added = dropped.map((one, i) => {
    const source = droppedCase(one, listed.get(places[i])?.name ?? freeName(one, taken), places[i]);
    taken.add(source.name);
    listed.set(source.place, source);
    droppedAs.set(source, one);
    return source;
  });
  cases.value = [...listed.values()];
  return added;
}

async function openCases(dropped: readonly DroppedCase[]): Promise<void> {
  const added = await listCases(dropped);
  // Of a study's series, the scan is the one with the most slices.
  const most = Math.max(...dropped.map((one) => one.scan.length));
  await openCase(added[dropped.findIndex((one) => one.scan.length === most)]);
}

/** Overlays a dropped file on the open scan if it is that scan's label map, and returns whether it was. */
const overlay = async (one: DroppedCase): Promise<boolean> =>
  Boolean(
    scan.value &&
    (one.isLabels || !isDicom(one)) &&
    (await overlayLabels(scan.value, one.scan, isNamedAsLabels(one))),
  );

const bytesOf = (one: DroppedCase): number => one.scan.reduce((sum, { size }) => sum + size, 0);

/** Opens dropped cases. A label map of any name is overlaid on the one scan that it is dropped with or on. */
async function addCases(dropped: readonly DroppedCase[]): Promise<void> {
  const [first, second] = dropped;
  if (dropped.length === 1 && (await overlay(first))) return;
  if (dropped.length !== 2 || first.labels || second.labels || dropped.every(isDicom))
    return openCases(dropped);
  const weight = (one: DroppedCase): number => (isNamedAsLabels(one) ? 0 : bytesOf(one));
  const [main, other] = weight(second) > weight(first) ? [second, first] : dropped;
  await openCases([main]);
  const isShown = current.value && droppedAs.get(current.value) === main;
  if (!isShown || !(await overlay(other).catch(showError))) await listCases([other]);
}

async function showScores(sources: readonly (File | FolderScores)[]): Promise<void> {
  const { stopsOf } = await fetched(import('../cases/scores.js'));
  const all = [];
  for (const one of sources) {
    const [file, found] = one instanceof File ? [one] : [await fetchFile(one.path), one];
    all.push(await aboutFile(file.name, async () => stopsOf(await file.text(), found)));
  }
  evaluation.value = { tasks: all.map(({ task }) => task), stops: all.flatMap((one) => one.stops) };
  chosenStop.value = undefined;
}

export async function openFiles(all: readonly File[]): Promise<void> {
  // Skips an nnU-Net's fold and cross-validation folders, which hold predictions. Other scans are opened.
  const ofNnunets = nnunetFiles(all);
  const files = all.filter(
    ({ name }) => ofNnunets.length === 0 || !/(^|\/)(fold_|crossval_results_)[^/]*\//.test(name),
  );
  const models = files.filter(({ name }) => /\.safetensors$/i.test(name));
  const scores = files.find(({ name }) => /(^|\/)scores\.json$/.test(name));
  const [dropped, companions] = [await sortDropped(files), loneCompanions(files)];
  const shown = current.value && droppedAs.get(current.value);
  const tasks = [];
  if (models.length === 1) tasks.push(addModel(models[0]));
  else if (ofNnunets.length > 0) tasks.push(addNnunets(ofNnunets));
  if (scores) tasks.push(showScores([scores]));
  if (dropped.length > 0) tasks.push(addCases(dropped));
  else if (shown && Object.keys(companions).length > 0)
    tasks.push(openCases([{ ...shown, unnamed: [], ...companions }]));
  if (tasks.length === 0 && files.length > 0) {
    const what = files.length === 1 ? `${files[0].name} is no scan` : 'These files hold no scan';
    throw new Error(`${what}. Give NIfTI, NRRD, MetaImage or DICOM, and any annotation along with its scan.`);
  }
  await Promise.all(tasks);
}
