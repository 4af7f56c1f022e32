import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { isDataset } from '@tomokit/datasets/node';
import { tableIn } from '@tomokit/datasets/node/internal';
import type { CaseDetails, CaseResults, Folder, SavedFiles, Saving } from '@tomokit/viewer/api';
import { TomokitError } from '@tomokit/volume';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { chooseDatasets } from './choose-datasets.js';
import { type Confined, confine } from './confined.js';
import { detailsOf, widerFolder } from './details.js';
import { type Listed, describe, listCases } from './listing.js';
import { type Outputs, nearFolders, readOutputs, scoresIn } from './outputs.js';
import { Refusal } from './refusal.js';
import { referenceFile, resultsOf } from './results.js';
import { save } from './saving.js';

export interface ViewedFolder {
  readonly within: Confined;
  /** The listing that was made when the folder was opened. */
  readonly first: Folder;
  list(): Promise<Folder>;
  details(name: string): Promise<CaseDetails>;
  results(name: string): Promise<CaseResults>;
  reference(name: string): Promise<Uint8Array>;
  save(name: string, saving: Saving): Promise<SavedFiles>;
}

async function outputFolders(asked: readonly string[], within: Confined): Promise<string[]> {
  const folders: string[] = [];
  for (const file of asked) {
    const name = await within.nameOf(file);
    if (name === undefined || ![tableIn, scoresIn].some((fileIn) => existsSync(fileIn(file)))) {
      const message = 'this is not an --out of detect, segment or evaluate inside the folder that is viewed';
      throw new TomokitError('bad-argument', message, { file });
    }
    folders.push(join(within.root, name));
  }
  return folders;
}

/** Notes on which data sets, results and scores were picked, since the user may have meant others. */
function notesOnChoices(
  { shown, others }: { shown: readonly string[]; others: readonly string[] },
  { results, scores, hasOlderScores, faults }: Outputs,
  root: string,
): string[] {
  const list = (paths: readonly string[]) => paths.map((path) => relative(root, path) || '.').join(', ');
  const outs = [...new Set(results.map(({ folder }) => dirname(folder)))];
  return [
    shown.length === 1 && shown[0] !== root && `the data set is ${list(shown)}`,
    others.length > 0 && `other data sets here, which can be viewed by name: ${list(others.slice(0, 5))}`,
    outs.length > shown.length &&
      `each case shows its scored or else its newest results in ${list(outs)}; --results chooses`,
    ...faults.slice(0, 1),
    hasOlderScores &&
      `the scores are the newest, in ${list(scores.map(({ folder }) => folder))}; --results chooses`,
  ].flatMap((note) => note || []);
}

/** Finds the data sets, results and scores in a folder, or in a manifest's. Nothing outside it is shown. */
export async function openFolder(
  path: string,
  asked?: readonly string[],
  prefer?: CaseDetails['prefer'],
): Promise<ViewedFolder> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileSystemError('read', path, error);
  });
  if (!found.isDirectory() && !(await isDataset(path)))
    throw new TomokitError('bad-argument', 'name its folder, or drop the file on the page', { file: path });
  const within = await confine(found.isDirectory() ? path : dirname(path));
  const { root } = within;
  const named = asked && (await outputFolders(asked, within));
  const manifest = found.isDirectory() ? undefined : join(root, basename(path));
  let chosen = manifest ? { shown: [root], others: [] as string[] } : undefined;
  let now: { listed: ReadonlyMap<string, Listed>; outputs: Outputs };

  async function list(): Promise<Folder> {
    const near = await nearFolders(root);
    const outputs = await readOutputs(named ?? near, within);
    chosen ??= await chooseDatasets(near, outputs, within);
    const { folder, listed } = await listCases(manifest ? [manifest] : chosen.shown, outputs, within, prefer);
    if (listed.size === 0)
      throw new TomokitError('bad-input', 'this folder holds no scan, data set or results', { file: path });
    now = { listed, outputs };
    return { ...folder, notes: [...folder.notes, ...notesOnChoices(chosen, outputs, root)] };
  }

  function caseOf(name: string): Listed {
    const listed = now.listed.get(name);
    if (listed?.viewed.entry.image) return listed;
    throw new Refusal(404, `there is no scan of this case here; ${widerFolder}`);
  }
  const results = (name: string) => resultsOf(caseOf(name), now.outputs, caseOf(name).scored, within);

  return {
    within,
    first: await list(),
    list,
    async save(name, saving) {
      const listed = caseOf(name);
      if (!(await describe(listed, within)).saves) throw new Refusal(403, 'this case cannot be saved here');
      return save({ annotation: listed.viewed.reading!, verdicts: listed.viewed.verdicts! }, saving);
    },
    details: (name) => detailsOf(caseOf(name).viewed, within),
    results,
    reference: async (name) => referenceFile(await results(name), caseOf(name).viewed.entry, within),
  };
}
