import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { fileIdentity, protectInputs } from '../files.js';
import { type StoredModel, readModel } from '../models.js';
import { readOptions } from '../scan-options.js';
import { recordFile } from './case-folder.js';
import { type Input, folderKey, listCases } from './inputs.js';
import type { CohortOptions, Pipeline } from './predict.js';
import { type CohortRow, readCohortTable, tableIn } from './table.js';

/** Results are replaced only by results for the same scan. */
function protectResults({ image, shown }: Input, files: string[], earlier: CohortRow | undefined): void {
  const file = files.find((file) => existsSync(file));
  const isSame = earlier && (earlier.input === shown || fileIdentity(earlier.input) === fileIdentity(image));
  if (file === undefined || isSame) return;
  const origin = earlier
    ? `is a result for another scan, ${earlier.input}`
    : 'is not a result listed in cohort.csv';
  throw new TomokitError('bad-argument', `this ${origin}: remove its folder, or choose another --out`, {
    file,
  });
}

/** Lists the cases, checks that the run can lose nothing, and gives the rows of `cohort.csv` as they stand. */
export async function claimCohort(
  paths: readonly string[],
  { task, files, inputs = [] }: Pipeline<string>,
  options: CohortOptions,
): Promise<{ model: StoredModel; cases: Input[]; rows: Map<string, CohortRow> }> {
  const { out } = options;
  const model = await readModel(options.model, task);
  const { cases, files: listed } = await listCases(paths, readOptions(options));
  const outputsOf = ({ name }: Pick<Input, 'name'>) =>
    [...files, recordFile].map((file) => join(out, name, file));
  protectInputs([model.path, ...inputs, ...listed], [tableIn(out), ...cases.flatMap(outputsOf)]);
  const rows = await readCohortTable(tableIn(out));
  if ([...rows.values()].some((row) => row.task !== task)) {
    throw new TomokitError('bad-argument', 'this holds results of another task: choose another --out', {
      file: out,
    });
  }
  for (const entry of cases) {
    // A name in other letter case or accents shares the row, even where it gets a folder of its own.
    const earlier = rows.get(folderKey(entry.name));
    protectResults(entry, [entry, { name: earlier?.case ?? entry.name }].flatMap(outputsOf), earlier);
  }
  return { model, cases, rows };
}
