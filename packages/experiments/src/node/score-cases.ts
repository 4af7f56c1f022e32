import { basename, join, resolve } from 'node:path';
import type { Case, Dataset, LabelNames, ReferenceColumn, Split } from '@tomokit/datasets';
import { nameKey, splits } from '@tomokit/datasets/internal';
import { type StoredCase, readResults } from '@tomokit/datasets/node';
import { aboutCase, folderKey, listFolder, withoutPaths } from '@tomokit/datasets/node/internal';
import { type Finding, type TaskOptions, TomokitError, isTomokitError } from '@tomokit/volume';
import { checkList, tracked, warning, wrongArgument } from '@tomokit/volume/internal';
import { type Path, caseName, isDicomLabels, isVolumePath } from '@tomokit/volume-io/node';
import { isPrivatePath, pseudonymIfAny } from '@tomokit/volume-io/node/internal';
import { toPath } from '@tomokit/volume/node/internal';
import type { CaseResult } from '../evaluation.js';
import { someNames } from '../pair-cases.js';
import type { UsedModel } from '../used-model.js';
import { groupReader } from './case-groups.js';
import { checkSource, usedModels } from './case-sources.js';

/** The options of both `evaluate` functions. */
export interface CohortOptions extends TaskOptions {
  /** The split to score. Default: test, else validation, if it has a reference and a prediction; else all. */
  readonly split?: Split | 'all';
  /** Manifest columns to group results by. Their values are kept with each case for `groupingsOf`. */
  readonly by?: readonly string[];
  /** Score the cases that `cohort.csv` marks as `trained_on`. By default they are an error. */
  readonly allowTrained?: boolean;
  /** The names of the predictions' label values. Default: from their files, or else the reference's. */
  readonly predictionNames?: LabelNames;
}

/** What differs between the tasks. */
interface Task {
  readonly column: ReferenceColumn;
  /** The usual name of the prediction in a case's folder. */
  readonly file: string;
  /** The prediction in a case's folder. Without one, a volume that is named after the case counts. */
  find(folder: string): Promise<string | undefined>;
}

/** The cases to score, and their predictions. */
export interface Plan extends Task {
  readonly cases: readonly {
    readonly entry: Case;
    readonly prediction?: string;
    /** What tomokit recorded of the prediction. */
    readonly stored?: StoredCase;
  }[];
  readonly groupsOf: (entry: Case) => Record<string, string>;
  readonly split?: Split;
  readonly models: readonly UsedModel[];
}

type Scorer<Score> = (
  entry: Case,
  prediction?: string,
) => Promise<{ score: Score; findings: readonly Finding[] }>;

export async function volumesIn(folder: string): Promise<string[]> {
  const paths = [];
  for (const { name, path } of await listFolder(folder))
    if (isVolumePath(name) || (/\.dcm$/i.test(name) && (await isDicomLabels(path)))) paths.push(path);
  return paths;
}

/** The names a prediction may have: the case's, its pseudonym, and the scan's with or without `_0000`. */
async function namesOf({ name, image }: Case): Promise<string[]> {
  const alias = (await isPrivatePath(image)) ? await pseudonymIfAny(image) : undefined;
  return [...new Set([name, alias ?? name, caseName(image), caseName(image).replace(/_0000$/, '')])];
}

/** Finds a path by exact name, or else in any letter case as macOS does, so that all systems score alike. */
function finderOf(paths: string[], nameOf: (path: string) => string): (name: string) => string | undefined {
  const exact = new Map(paths.map((path) => [nameOf(path), path]));
  const alike = new Map(paths.map((path) => [nameKey(nameOf(path)), path]));
  return (name) => exact.get(name) ?? alike.get(nameKey(name));
}

/** Finds each case's prediction, never among `inputs`. An alias counts only if no other case has it. */
async function findBeside(
  inputs: readonly string[],
  cases: readonly Case[],
  folder: string,
  task: Task,
): Promise<Plan['cases']> {
  const uses = new Map<string, number>();
  const names = new Map<Case, string[]>();
  for (const entry of cases) {
    names.set(entry, await namesOf(entry));
    for (const key of new Set(names.get(entry)!.map(nameKey))) uses.set(key, (uses.get(key) ?? 0) + 1);
  }
  const taken = new Set(inputs.map((path) => resolve(path)));
  const isResult = (path?: string) => path !== undefined && !taken.has(resolve(path));
  const volumes = (await volumesIn(folder)).filter(isResult);
  const looseNamed = finderOf(volumes, caseName);
  const itemNamed = finderOf(
    (await listFolder(folder)).map(({ path }) => path),
    basename,
  );
  const results = new Map((await readResults(folder)).map((one) => [folderKey(one.name), one]));

  async function find(entry: Case): Promise<Plan['cases'][number]> {
    for (const name of names.get(entry)!.filter((one, i) => i === 0 || uses.get(nameKey(one)) === 1)) {
      const prediction = [await task.find(itemNamed(name) ?? join(folder, name)), looseNamed(name)].find(
        isResult,
      );
      if (prediction) return { entry, prediction, stored: results.get(folderKey(name)) };
    }
    return { entry };
  }
  const found = [];
  for (const entry of cases) found.push(await find(entry));
  return found;
}

/** Results may lie beside the scans and references. A folder of references alone is scored against itself. */
async function findPredictions(cases: readonly Case[], folder: string, task: Task): Promise<Plan['cases']> {
  const scans = cases.map(({ image }) => image);
  const references = cases.flatMap((entry) => entry[task.column] ?? []);
  const found = await findBeside([...scans, ...references], cases, folder, task);
  return found.some(({ prediction }) => prediction) ? found : findBeside(scans, cases, folder, task);
}

export async function planScoring(
  dataset: Dataset,
  predictions: Path,
  task: Task,
  { split: asked, by = [], allowTrained, signal }: CohortOptions,
): Promise<Plan> {
  if (!dataset?.cases) throw wrongArgument(dataset, 'the data set', 'the result of readDataset');
  if (asked !== undefined && ![...splits, 'all'].includes(asked))
    throw new TomokitError('bad-argument', `the split is ${splits.join(', ')} or all, not ${asked}`);
  checkList(by, 'the option by');
  signal?.throwIfAborted();
  const folder = toPath(predictions, 'the folder of predictions');
  const all = await findPredictions(dataset.cases, folder, task);
  const heldOut = (['test', 'validation'] as const).find((split) =>
    all.some(({ entry, prediction }) => entry.split === split && entry[task.column] && prediction),
  );
  const split = asked === 'all' ? undefined : (asked ?? heldOut);
  const cases = all.filter(({ entry }) => !split || entry.split === split);
  if (!cases.some(({ entry }) => entry[task.column])) {
    const which = split ? `${split} case` : 'case';
    throw new TomokitError(
      'bad-input',
      `there is nothing to score against: no ${which} has anything in the ${task.column} column. Name the references in a manifest`,
    );
  }
  if (!cases.some(({ prediction }) => prediction)) {
    const example = join(cases[0].entry.name, task.file);
    throw new TomokitError('bad-input', `no case has a prediction here, such as ${example}`, {
      file: folder,
    });
  }
  const trained = cases.filter(({ entry, stored }) => stored?.trainedOn && entry[task.column]);
  if (trained.length > 0 && !allowTrained) {
    const names = someNames(trained.map(({ entry }) => entry.name));
    throw new TomokitError(
      'bad-input',
      `the model was trained on ${names}, so their scores would flatter it. Score held-out cases, or allow these (--allow-trained, or allowTrained). Validation cases that chose its weights count too, but not for the run's last.safetensors`,
      { file: join(folder, 'cohort.csv') },
    );
  }
  const groupsOf = groupReader(
    cases.map(({ entry }) => entry),
    by,
  );
  const scored = cases.flatMap(({ entry, stored }) => (entry[task.column] && stored) || []);
  return { ...task, cases, split, groupsOf, models: usedModels(scored) };
}

async function scoreCase<Score>(
  { entry, prediction, stored }: Plan['cases'][number],
  { column, file, groupsOf }: Plan,
  scorer: Scorer<Score>,
): Promise<CaseResult<Score>> {
  const known = { name: entry.name, patient: entry.patient, groups: groupsOf(entry) };
  if (!entry[column]) {
    return {
      ...known,
      status: 'unread',
      findings: [warning('unread', `it has no ${column}, so it is not scored`)],
    };
  }
  const { findings: ofSource, ...ids } = await checkSource(entry, prediction, stored);
  const { score, findings: ofScore } = await scorer(entry, prediction);
  const isOwn = prediction && resolve(prediction) === resolve(entry[column]);
  const findings: Finding[] = [
    ...(isOwn ? [warning('own-reference', 'its prediction is the reference file itself')] : []),
    ...(prediction ? [] : [warning('missing', `it has no ${file}, so everything in it counts as missed`)]),
  ];
  for (const finding of [...ofSource, ...ofScore])
    findings.push({ ...finding, message: await withoutPaths(finding.message, entry, prediction) });
  const status = prediction ? 'scored' : 'missing';
  return { ...known, ...ids, ...(stored?.trainedOn && { trainedOn: true }), status, score, findings };
}

/** Scores one case at a time. Leaving out a faulty case could flatter the rest, so one error lists them all. */
export async function scoreCases<Score>(
  plan: Plan,
  scorer: Scorer<Score>,
  progress: TaskOptions,
): Promise<CaseResult<Score>[]> {
  const { cases } = plan;
  const results: CaseResult<Score>[] = [];
  const faults: TomokitError[] = [];
  for await (const [, planned] of tracked(cases, 'cases', progress)) {
    try {
      results.push(
        await aboutCase(planned.entry, () => scoreCase(planned, plan, scorer), planned.prediction),
      );
    } catch (error) {
      if (!isTomokitError(error) || error.code === 'bad-argument') throw error;
      faults.push(new TomokitError(error.code, `${planned.entry.name}: ${error.message}`, { cause: error }));
    }
  }
  if (faults.length === 0) return results;
  const lines = [
    `${faults.length} of ${cases.length} cases cannot be scored:`,
    ...faults.map(({ message }) => message),
  ];
  throw new TomokitError(faults[0].code, lines.join('\n  '), { cause: faults });
}
