import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ClaimedCase } from '@tomokit/datasets/node/internal';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { protectInputs } from '../files.js';
import { type StoredModel, readModel } from '../models.js';
import { countOf, printNote } from '../output.js';
import { readOptions } from '../scan-options.js';
import { type Input, listCases } from './inputs.js';
import type { CohortOptions, Pipeline } from './pipeline.js';

export interface Cohort {
  readonly model: StoredModel;
  readonly cases: readonly Input[];
}

/** Reads the model and lists the cases. It writes nothing. */
export async function listCohort(
  paths: readonly string[],
  { task, files, inputs = [] }: Pipeline<string>,
  options: CohortOptions,
): Promise<Cohort> {
  const { recordFile, tableIn } = await import('@tomokit/datasets/node/internal');
  const { out } = options;
  const model = await readModel(options.model, task);
  const { cases, files: listed } = await listCases(paths, readOptions(options));
  const [{ isKeyed, image }] = cases;
  // A mistyped path is no case.
  if (cases.length === 1 && isKeyed && !existsSync(image) && !existsSync(tableIn(out)))
    throw fileSystemError('read', 'the scan', { code: 'ENOENT' });
  const outputs = cases.flatMap(({ name }) => [...files, recordFile].map((file) => join(out, name, file)));
  protectInputs([model.path, ...inputs, ...listed], [tableIn(out), ...outputs]);
  return { model, cases };
}

/** Checks that the run can lose nothing, and gives each new case a row. The folder must be locked. */
export async function claimCohort(
  { cases: listed, model }: Cohort,
  { task, files }: Pipeline<string>,
  options: CohortOptions,
): Promise<{ cases: ClaimedCase<Input>[]; rowCount: number }> {
  const { claimResults, unfinishedRow, updateTable } = await import('@tomokit/datasets/node/internal');
  const { keyFileOf } = await import('@tomokit/volume-io/node/internal');
  const { out } = options;
  const { cases, rowCount, renamed } = await claimResults(out, listed, {
    ...{ task, files },
    reading: readOptions(options),
  });
  if (cases.some(({ isKeyed }) => isKeyed)) {
    const key = basename(keyFileOf(out));
    printNote(
      `note: DICOM scans get pseudonyms. Their paths are in ${key}, beside the results: do not share it`,
    );
  }
  if (renamed > 0) printNote(`note: the earlier results of ${countOf(renamed, 'scan')} now have those names`);
  const added = cases.filter(({ earlier }) => !earlier);
  await updateTable(
    out,
    added.map((entry) => unfinishedRow(entry, model)),
  );
  return { cases, rowCount };
}
