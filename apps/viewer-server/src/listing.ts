// A viewed folder's cases, joined to the results and scores that lie in it.
import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { folderKey } from '@tomokit/datasets/node/internal';
import { countOf } from '@tomokit/runs/node/internal';
import type { CaseDetails, Folder, FolderCase, FolderScores } from '@tomokit/viewer/api';
import { TomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { isInside, portablePath } from '@tomokit/volume-io/node/internal';
import { listWithin, writableName } from './choose-datasets.js';
import type { Confined } from './confined.js';
import { type ViewedCase, widerFolder } from './details.js';
import { type Outputs, scoresIn } from './outputs.js';
import { type Candidate, withResults } from './own-results.js';
import { likelyFlag } from './results.js';
import { findScored } from './scored.js';

export interface Listed extends Candidate {
  /** The case's unique name in the page. */
  readonly name: string;
  /** The hashes of its predictions that were scored. */
  readonly scored: string[];
}

/** Hashes the folder's inode too: readers' copies may be mounted in turn at one path, as in a container. */
async function placeOf({ name, viewed: { verdicts } }: Listed, { root }: Confined): Promise<string> {
  const { ino, birthtimeMs } = await stat(verdicts ? dirname(dirname(verdicts)) : root);
  return createHash('sha256')
    .update([verdicts ?? join(root, name), ino, birthtimeMs].join())
    .digest('hex');
}

export async function describe(listed: Listed, within: Confined): Promise<FolderCase> {
  const { entry, faults = [], read = false, ...files } = listed.viewed;
  const nameOf = async (file?: string) => file && writableName(file, within);
  const [annotation, verdicts] = [await nameOf(files.reading), await nameOf(files.verdicts)];
  const isThere = listed.real && (await within.nameOf(entry.image)) !== undefined;
  return {
    name: listed.name,
    place: await placeOf(listed, within),
    read,
    problem: faults[0] ?? (isThere ? undefined : `its scan is not in this folder; ${widerFolder}`),
    flag: likelyFlag(listed, within),
    saves: !faults[0] && annotation && verdicts ? { annotation, verdicts } : undefined,
  };
}

/** The cases that appear in results or scores, but in no listed data set. */
function straysOf(
  known: readonly Candidate[],
  { results, scores }: Outputs,
  { root }: Confined,
): ViewedCase[] {
  const [paths, keys] = [new Set(known.map(({ real }) => real)), new Set(known.flatMap((one) => one.keys))];
  const here = results.filter(({ scan }) => scan && isInside(root, scan) && !paths.has(scan));
  for (const { name } of here) keys.add(folderKey(name));
  const scored = scores.flatMap(({ evaluation }) => [...evaluation.cases].filter(({ score }) => score));
  const lost = [...results, ...scored].filter(({ name }) => !keys.has(folderKey(name)));
  return [
    ...groupBy(here, ({ scan }) => scan!).map(([{ name, scan }]) => ({ name, image: scan! })),
    ...groupBy(lost, ({ name }) => folderKey(name)).map(([{ name }]) => ({ name, image: '' })),
  ].map((entry) => ({ entry }));
}

/** Each of `datasets` is a folder or a manifest. */
export async function listCases(
  datasets: readonly string[],
  outputs: Outputs,
  within: Confined,
  prefer?: CaseDetails['prefer'],
): Promise<{ folder: Folder; listed: Map<string, Listed> }> {
  const [listed, groups, notes] = [new Map<string, Listed>(), [] as Listed[][], [] as string[]];
  async function add(cases: readonly ViewedCase[], folder = ''): Promise<void> {
    const placed = cases.map((one) => ({ ...one, entry: { ...one.entry, prefer } }));
    const group = (await withResults(placed, outputs.results)).map((one) => {
      const wanted = (folder && `${folder}/`) + one.viewed.entry.name;
      let name = wanted;
      for (let count = 2; listed.has(name); count++) name = `${wanted} (${count})`;
      return listed.set(name, { ...one, name, scored: [] }).get(name)!;
    });
    groups.push(group);
  }
  for (const path of datasets) {
    const { cases = [], findings = [], file } = (await listWithin(path, within)) ?? {};
    if (file && !(await within.nameOf(file)))
      throw new TomokitError('bad-input', 'this links to a manifest outside the folder', { file });
    const folder = datasets.length > 1 ? portablePath(within.root, path) : '';
    notes.push(...findings.map(({ message }) => (folder && `${folder}: `) + message));
    await add(cases, folder);
  }
  await add(straysOf([...listed.values()], outputs, within));

  const scores: FolderScores[] = [];
  for (const one of outputs.scores) {
    const { pairs = [], isProven = false } = (await findScored(one, groups)) ?? {};
    for (const [{ predictionSha256 }, found] of pairs)
      if (predictionSha256) found.scored.push(predictionSha256);
    const path = (await within.nameOf(scoresIn(one.folder)))!;
    scores.push({ path, isProven, cases: pairs.map(([scored, found]) => [scored.name, found.name]) });
    if (pairs.length === 0 && [...listed.values()].some(({ real }) => real))
      notes.push(`no data set here is known to hold the scans that ${path} is of`);
  }

  const cases: FolderCase[] = [];
  for (const one of listed.values()) cases.push(await describe(one, within));
  const lost = cases.filter(({ problem }) => problem);
  if (lost.length > 0)
    notes.push(`${countOf(lost.length, 'case')} cannot be opened; ${lost[0].name}: ${lost[0].problem}`);
  return { folder: { name: basename(within.root), cases, scores, notes }, listed };
}
