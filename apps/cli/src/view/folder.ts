import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { isDataset } from '@tomokit/datasets/node';
import { folderKey, tableIn } from '@tomokit/datasets/node/internal';
import type { CaseDetails, Folder, FolderCase, SavedFiles, Saving, StoredResult } from '@tomokit/viewer/api';
import { TomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { isInside } from '@tomokit/volume-io/node/internal';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { countOf } from '../output.js';
import { chooseDataset, listWithin, writableName } from './choose-dataset.js';
import { type Confined, confine } from './confined.js';
import { type ViewedCase, detailsOf, widerFolder } from './details.js';
import * as outputs from './outputs.js';
import { Refusal } from './refusal.js';
import { referenceFile, storedResult } from './results.js';
import { save } from './saving.js';

export interface ViewedFolder {
  readonly within: Confined;
  /** As it was found at the start. */
  readonly first: Folder;
  list(): Promise<Folder>;
  details(name: string): Promise<CaseDetails>;
  result(name: string): Promise<StoredResult | undefined>;
  reference(name: string): Promise<Uint8Array>;
  save(name: string, saving: Saving): Promise<SavedFiles>;
}

/** Readers' copies may take turns at one path, as a container's folder does, so the folder itself counts too. */
async function placeOf({ entry, verdicts }: ViewedCase, { root }: Confined): Promise<string> {
  const { ino, birthtimeMs } = await stat(verdicts ? dirname(dirname(verdicts)) : root);
  return createHash('sha256')
    .update([verdicts ?? join(root, entry.name), ino, birthtimeMs].join())
    .digest('hex');
}

async function describe(viewed: ViewedCase, within: Confined): Promise<FolderCase> {
  const { entry, faults = [], read = false } = viewed;
  const nameOf = async (file?: string) => file && writableName(file, within);
  const [annotation, verdicts] = [await nameOf(viewed.reading), await nameOf(viewed.verdicts)];
  const isThere = existsSync(entry.image) && (await within.nameOf(entry.image)) !== undefined;
  return {
    name: entry.name,
    place: await placeOf(viewed, within),
    read,
    problem: faults[0] ?? (isThere ? undefined : `its scan is not in this folder; ${widerFolder}`),
    saves: !faults[0] && annotation && verdicts ? { annotation, verdicts } : undefined,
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
  let listed: { viewed: ViewedCase; results: outputs.Result[] }[] = [];

  async function list(): Promise<Folder> {
    const near = await outputs.nearFolders(root);
    const tables = await outputs.holding(named ?? near, tableIn, within);
    const results = (await Promise.all(tables.map(outputs.readResults))).flat();
    const [scores, older] = await outputs.holding(named ?? near, outputs.scoresIn, within);
    const { scored = [], fault } = scores ? await outputs.readScored(scores) : {};
    const inputs = near
      .slice(1)
      .filter((one) => !results.some(({ folder }) => isInside(dirname(folder), one)));
    dataset ??= await chooseDataset(inputs, new Set([...scored, ...results.map(({ name }) => name)]), within);
    const { cases: own = [], findings = [], file } = (await listWithin(dataset, within)) ?? {};
    if (file && !(await within.nameOf(file)))
      throw new TomokitError('bad-input', 'this links to a manifest outside the folder', { file });

    const resultsOf = outputs.resultFinder(results, within);
    const [cases, added]: [FolderCase[], typeof listed] = [[], []];
    const [taken, unclaimed] = [new Set<string>(), new Set(results)];
    async function add(viewed: ViewedCase): Promise<void> {
      const matching = await resultsOf(viewed.entry);
      for (const result of matching) unclaimed.delete(result);
      taken.add(folderKey(viewed.entry.name));
      cases.push(await describe(viewed, within));
      added.push({ viewed, results: matching });
    }
    for (const viewed of own) await add(viewed);
    const strays = [
      ...[...unclaimed].map(({ name, scan = '' }) => ({ name, image: scan })),
      ...scored.map((name) => ({ name, image: '' })),
    ].filter(({ name }) => !taken.has(folderKey(name)));
    for (const [entry] of groupBy(strays, ({ name }) => folderKey(name))) await add({ entry });
    if (cases.length === 0)
      throw new TomokitError('bad-input', 'this folder holds no scan, data set or results', { file: path });
    listed = added;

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
      scores: scores && !fault ? await within.nameOf(outputs.scoresIn(scores)) : undefined,
      notes,
    };
  }

  function caseOf(name: string): (typeof listed)[number] {
    const found = listed.find(({ viewed }) => viewed.entry.name === name);
    if (found?.viewed.entry.image) return found;
    throw new Refusal(404, `there is no scan of this case here; ${widerFolder}`);
  }
  const result = (name: string) => storedResult(caseOf(name).results, caseOf(name).viewed.entry, within);

  return {
    within,
    first: await list(),
    list,
    async save(name, saving) {
      const { viewed } = caseOf(name);
      if (!(await describe(viewed, within)).saves) throw new Refusal(403, 'this case cannot be saved here');
      return save({ annotation: viewed.reading!, verdicts: viewed.verdicts! }, saving);
    },
    details: (name) => detailsOf(caseOf(name).viewed, within),
    result,
    reference: async (name) => referenceFile(await result(name), caseOf(name).viewed.entry, within),
  };
}
