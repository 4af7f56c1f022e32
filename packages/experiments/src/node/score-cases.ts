import { join } from 'node:path';
import type { Case, Dataset, ReferenceColumn, Split } from '@tomokit/datasets';
import {
  type Finding,
  type TaskOptions,
  TomokitError,
  isTomokitError,
  reportProgress,
  warning,
} from '@tomokit/volume';
import { caseName } from '@tomokit/volume-io/node';
import type { CaseResult } from '../evaluation.js';

export interface CohortOptions extends TaskOptions {
  /** Default: the test cases or else the validation cases, if any has a reference and a prediction; else all. */
  readonly split?: Split | 'all';
}

/** What differs between the tasks. */
interface Task {
  readonly column: ReferenceColumn;
  /** The usual name of the prediction in a case's folder. */
  readonly file: string;
  /** The prediction's path, given the predictions' folder joined with a case's name. */
  find(stem: string): Promise<string | undefined>;
}

/** The cases to score, and their predictions. */
export interface Plan extends Task {
  readonly cases: readonly { readonly entry: Case; readonly prediction?: string }[];
  readonly split?: Split;
}

type Scorer<Score> = (
  entry: Case,
  prediction?: string,
) => Promise<{ score: Score; findings: readonly Finding[] }>;

/** Scans that were given one by one have results under their file's name, which counts if it is no other case's. */
async function findPredictions(cases: readonly Case[], folder: string, task: Task): Promise<Plan['cases']> {
  const uses = new Map<string, number>();
  for (const { name, image } of cases)
    for (const key of new Set([name, caseName(image)].map((one) => one.toLowerCase())))
      uses.set(key, (uses.get(key) ?? 0) + 1);
  const found = [];
  for (const entry of cases) {
    const alias = caseName(entry.image);
    const isOwn = alias !== entry.name && uses.get(alias.toLowerCase()) === 1;
    const prediction = await task.find(join(folder, entry.name));
    found.push({
      entry,
      prediction: prediction ?? (isOwn ? await task.find(join(folder, alias)) : undefined),
    });
  }
  return found;
}

export async function planScoring(
  dataset: Dataset,
  folder: string,
  task: Task,
  { split: asked }: CohortOptions,
): Promise<Plan> {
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
      `there is nothing to score against: no ${which} has anything in the ${task.column} column`,
    );
  }
  if (!cases.some(({ prediction }) => prediction)) {
    const example = join(cases[0].entry.name, task.file);
    throw new TomokitError('bad-input', `no case has a prediction here, such as ${example}`, {
      file: folder,
    });
  }
  return { ...task, cases, split };
}

async function scoreCase<Score>(
  { entry, prediction }: Plan['cases'][number],
  { column, file }: Task,
  scorer: Scorer<Score>,
): Promise<CaseResult<Score>> {
  const { name, patient } = entry;
  if (!entry[column]) {
    return {
      name,
      patient,
      status: 'unread',
      findings: [warning('unread', `it has no ${column}, so it is not scored`)],
    };
  }
  const { score, findings } = await scorer(entry, prediction);
  if (prediction) return { name, patient, status: 'scored', score, findings };
  const missing = warning('missing', `it has no ${file}, so everything in it counts as missed`);
  return { name, patient, status: 'missing', score, findings: [missing, ...findings] };
}

/** Scores one case at a time. Leaving out a faulty case could flatter the rest, so one error lists them all. */
export async function scoreCases<Score>(
  plan: Plan,
  scorer: Scorer<Score>,
  task: TaskOptions,
): Promise<CaseResult<Score>[]> {
  const { cases } = plan;
  const results: CaseResult<Score>[] = [];
  const faults: TomokitError[] = [];
  for (const [done, planned] of cases.entries()) {
    await reportProgress(task, { stage: 'cases', done, total: cases.length });
    try {
      results.push(await scoreCase(planned, plan, scorer));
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
