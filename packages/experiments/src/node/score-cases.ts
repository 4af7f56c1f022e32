import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case, Dataset } from '@tomokit/datasets';
import {
  type Finding,
  type TaskOptions,
  TomokitError,
  isTomokitError,
  reportProgress,
} from '@tomokit/volume';
import { fileSystemError } from '@tomokit/volume-io/node';
import type { CaseResult } from '../evaluation.js';

/** What differs between the tasks. */
export interface Scorer<Score> {
  /** The manifest's column that holds the reference. */
  readonly column: 'annotation' | 'label';
  /** The prediction's name in a case's folder. */
  readonly file: string;
  /** `prediction` is that file's path, if it exists. */
  score(entry: Case, prediction?: string): Promise<{ score: Score; findings: readonly Finding[] }>;
}

/** The path, or undefined if nothing is there. A file that we may not look at is not a missing one. */
export async function ifPresent(path: string): Promise<string | undefined> {
  try {
    await stat(path);
    return path;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw fileSystemError('read', path, error);
  }
}

const warning = (code: string, message: string): Finding => ({ severity: 'warning', code, message });

async function scoreCase<Score>(
  entry: Case,
  prediction: string | undefined,
  scorer: Scorer<Score>,
): Promise<CaseResult<Score>> {
  const { name } = entry;
  if (!entry[scorer.column]) {
    return {
      name,
      status: 'unread',
      findings: [warning('unread', `it has no ${scorer.column}, so it is not scored`)],
    };
  }
  const { score, findings } = await scorer.score(entry, prediction);
  if (prediction) return { name, status: 'scored', score, findings };
  const missing = warning('missing', `it has no ${scorer.file}, so everything in it counts as missed`);
  return { name, status: 'missing', score, findings: [missing, ...findings] };
}

/** Scores one case at a time. Leaving out a faulty case could flatter the rest, so one error lists them all. */
export async function scoreCases<Score>(
  { cases }: Dataset,
  folder: string,
  scorer: Scorer<Score>,
  task: TaskOptions,
): Promise<CaseResult<Score>[]> {
  if (!cases.some((entry) => entry[scorer.column])) {
    throw new TomokitError(
      'bad-input',
      `there is nothing to score against: fill in the manifest's ${scorer.column} column`,
    );
  }
  const predictions = await Promise.all(cases.map(({ name }) => ifPresent(join(folder, name, scorer.file))));
  if (!predictions.some(Boolean)) {
    const example = join(cases[0].name, scorer.file);
    throw new TomokitError('bad-input', `no case has a prediction here, such as ${example}`, {
      file: folder,
    });
  }

  const results: CaseResult<Score>[] = [];
  const faults: TomokitError[] = [];
  for (const [done, entry] of cases.entries()) {
    await reportProgress(task, { stage: 'cases', done, total: cases.length });
    try {
      results.push(await scoreCase(entry, predictions[done], scorer));
    } catch (error) {
      if (!isTomokitError(error) || error.code === 'bad-argument') throw error;
      faults.push(new TomokitError(error.code, `${entry.name}: ${error.message}`, { cause: error }));
    }
  }
  if (faults.length === 0) return results;
  const lines = [
    `${faults.length} of ${cases.length} cases cannot be scored:`,
    ...faults.map(({ message }) => message),
  ];
  throw new TomokitError(faults[0].code, lines.join('\n  '), { cause: faults });
}
