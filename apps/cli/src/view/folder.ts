import { existsSync } from 'node:fs';
import { lstat, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { type ReadingList, isDataset, listForReading } from '@tomokit/datasets/node';
import type { CaseDetails, Folder, FolderCase } from '@tomokit/viewer/api';
import { TomokitError, groupBy } from '@tomokit/volume';
import { fileSystemError, isInside } from '@tomokit/volume-io/node';
import { folderKey } from '../cohort/inputs.js';
import { tableIn } from '../cohort/table.js';
import { countOf } from '../output.js';
import { type Confined, confine } from './confined.js';
import { type ViewedCase, detailsOf, widerFolder } from './details.js';
import * as outputs from './outputs.js';
import { Refusal } from './refusal.js';
import type { SavedKind } from './saving.js';

export interface ViewedFolder {
  readonly within: Confined;
  /** As it was found at the start. */
  readonly first: Folder;
  list(): Promise<Folder>;
  details(name: string): Promise<CaseDetails>;
  /** What may be saved at a path, if anything. */
  savedKind(name: string): SavedKind | undefined;
}

/** Saving through a link would change a file that others share. */
function listWithin(path: string, within: Confined): Promise<ReadingList | undefined> {
  return listForReading(path, async (file) => {
    const found = await lstat(file).catch(() => undefined);
    return !found?.isSymbolicLink() && (await within.nameOf(file)) !== undefined;
  });
}

/** The folder itself, or else the data set in it that has most of the results' cases. */
async function chooseDataset(
  others: readonly string[],
  names: Set<string>,
  within: Confined,
): Promise<string> {
  const { root } = within;
  if (await isDataset(root)) return root;
  const found: { path: string; shared: number }[] = [];
  for (const path of others) {
    if (found.some((one) => isInside(one.path, path)) || !(await within.nameOf(path))) continue;
    const list = await isDataset(path).then((is) => (is ? listWithin(path, within) : undefined));
    if (list) found.push({ path, shared: list.cases.filter(({ entry }) => names.has(entry.name)).length });
  }
  const [best, next] = found.sort((a, b) => b.shared - a.shared);
  if (!best || best.shared > 0) return best?.path ?? root;
  const { cases: dicom = [] } = (await listWithin(root, within)) ?? {};
  if (dicom.some(({ entry }) => !found.some(({ path }) => isInside(entry.image, path)))) return root;
  if (!next) return best.path;
  const some = found.slice(0, 3).map(({ path }) => relative(root, path));
  const message = `this folder holds several data sets, such as ${some.join(', ')}: name one, or add a manifest.csv`;
  throw new TomokitError('bad-input', message, { file: root });
}

async function describe(
  viewed: ViewedCase,
  results: outputs.Result[],
  within: Confined,
): Promise<FolderCase> {
  const { entry, faults = [], reading, verdicts } = viewed;
  const nameOf = async (file?: string) => (file && file !== 'none' ? within.nameOf(file) : undefined);
  const [annotation, own] = [await nameOf(reading), await nameOf(verdicts)];
  const isThere = existsSync(entry.image) && (await within.nameOf(entry.image)) !== undefined;
  const problem = faults[0] ?? (isThere ? undefined : `its scan is not in this folder; ${widerFolder}`);
  return {
    name: entry.name,
    read: entry.annotation !== undefined,
    problem,
    annotation: await nameOf(entry.annotation),
    saves: !faults[0] && annotation && own ? { annotation, verdicts: own } : undefined,
    ...(await outputs.resultFiles(results, within)),
  };
}

async function outputFolders(asked: readonly string[], within: Confined): Promise<string[]> {
  const folders: string[] = [];
  for (const file of asked) {
    const name = await within.nameOf(file);
    if (name === undefined || ![tableIn, outputs.scoresIn].some((fileIn) => existsSync(fileIn(file)))) {
      const message = 'this is not an --out of detect, segment or evaluate inside the folder that is viewed';
      throw new TomokitError('bad-argument', message, { file });
    }
    folders.push(join(within.root, name));
  }
  return folders;
}

/** Finds the data set, results and scores in a folder, or in a manifest's. Nothing outside it is shown. */
export async function openFolder(path: string, asked?: readonly string[]): Promise<ViewedFolder> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  if (!found.isDirectory() && !(await isDataset(path)))
    throw new TomokitError('bad-argument', 'name its folder, or drop the file on the page', { file: path });
  const within = await confine(found.isDirectory() ? path : dirname(path));
  const { root } = within;
  const named = asked && (await outputFolders(asked, within));
  let dataset = found.isDirectory() ? undefined : join(root, basename(path));
  let listed: ViewedCase[] = [];
  const writable = new Map<string, SavedKind>();

  async function list(): Promise<Folder> {
    const near = await outputs.nearFolders(root);
    const tables = await outputs.holding(named ?? near, tableIn, within);
    const results = (await Promise.all(tables.map(outputs.readResults))).flat();
    const [scores, older] = await outputs.holding(named ?? near, outputs.scoresIn, within);
    const { evaluation, scored = [], fault } = scores ? await outputs.readEvaluation(scores) : {};
    const inputs = near
      .slice(1)
      .filter((one) => !results.some(({ folder }) => isInside(dirname(folder), one)));
    dataset ??= await chooseDataset(
      inputs,
      new Set([...scored, ...results.map(({ row }) => row.case)]),
      within,
    );
    const { cases: own = [], findings = [], file } = (await listWithin(dataset, within)) ?? {};
    if (file && !(await within.nameOf(file)))
      throw new TomokitError('bad-input', 'this links to a manifest outside the folder', { file });

    const resultsOf = outputs.resultFinder(results, within);
    const cases: FolderCase[] = [];
    const [taken, unclaimed] = [new Set<string>(), new Set(results)];
    async function add(viewed: ViewedCase): Promise<void> {
      const matching = await resultsOf(viewed.entry);
      for (const result of matching) unclaimed.delete(result);
      taken.add(folderKey(viewed.entry.name));
      cases.push(await describe(viewed, matching, within));
    }
    for (const viewed of own) await add(viewed);
    const strays = [
      ...[...unclaimed].map(({ row, scan = '' }) => ({ name: row.case, image: scan })),
      ...scored.map((name) => ({ name, image: '' })),
    ].filter(({ name }) => !taken.has(folderKey(name)));
    const others = groupBy(strays, ({ name }) => folderKey(name)).map(([entry]) => ({ entry }));
    for (const viewed of others) await add(viewed);
    if (cases.length === 0)
      throw new TomokitError('bad-input', 'this folder holds no scan, data set or results', { file: path });
    listed = [...own, ...others];
    writable.clear();
    for (const { saves } of cases)
      if (saves) writable.set(saves.annotation, 'annotation').set(saves.verdicts, 'verdicts');

    const lost = cases.filter(({ problem }) => problem);
    const shown = (folder: string) => relative(root, folder) || '.';
    const newest = tables.filter((out) => results.some(({ folder }) => dirname(folder) === out));
    const notes = [
      ...findings.map(({ message }) => message),
      found.isDirectory() && dataset !== root && `the data set is ${shown(dataset)}`,
      lost.length > 0 &&
        `${countOf(lost.length, 'case')} cannot be opened; ${lost[0].name}: ${lost[0].problem}`,
      newest.length > 1 &&
        `each case shows its newest results in ${newest.map(shown).join(', ')}; --results chooses`,
      fault,
      older && `the scores are the newest, in ${shown(scores)}; --results chooses`,
    ].flatMap((note) => note || []);
    return {
      name: basename(root),
      cases,
      evaluation: evaluation && (await outputs.withSizes(evaluation, cases, within)),
      notes,
    };
  }

  return {
    within,
    first: await list(),
    list,
    savedKind: (name) => writable.get(name),
    async details(name) {
      const viewed = listed.find(({ entry }) => entry.name === name);
      if (!viewed?.entry.image) throw new Refusal(404, `there is no scan of this case here; ${widerFolder}`);
      return detailsOf(viewed, within);
    },
  };
}
