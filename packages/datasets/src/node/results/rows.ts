import type { StoredCase } from './read-results.js';
import type { ResultRecord } from './record.js';
import type { RowChange } from './table.js';

interface RowCase {
  readonly name: string;
  readonly input?: string;
  readonly earlier?: Partial<StoredCase>;
}

const earlierColumnsOf = ({ earlier }: RowCase): string[] =>
  Object.keys(earlier?.record?.result?.cells ?? {});

/** The row of a case whose results are whole. One that a run has skipped stays as the user left it. */
export function finishedRow(entry: RowCase, record: ResultRecord, isSkipped = false): RowChange {
  const { name, input, earlier } = entry;
  if (isSkipped && earlier?.status === 'ok' && earlier.isListed && earlier.input === input)
    return { row: { case: name, status: 'ok' }, isPartial: true };
  const { task, model, trainedOn, result } = record;
  const warnings = result?.findings.filter(({ severity }) => severity === 'warning');
  const row = {
    ...{ case: name, input, task, status: 'ok' },
    ...result?.cells,
    ...(trainedOn !== undefined && { trained_on: trainedOn ? 'yes' : 'no' }),
    warnings: warnings?.map(({ message }) => message).join(' | '),
    model_sha256: model?.sha256,
  };
  return { row, earlierColumns: earlierColumnsOf(entry) };
}

/** The row of a case that waits or, with an error, has failed. It shows no figure of an earlier result. */
export function unfinishedRow(
  entry: RowCase,
  { task, sha256 }: { readonly task: string; readonly sha256: string },
  error?: string,
): RowChange {
  const { name, earlier } = entry;
  // `input` must go on naming the scan that the files in the folder came from.
  const input = earlier?.record && earlier.name === name ? earlier.input : entry.input;
  const status = error === undefined ? 'pending' : 'failed';
  const row = { case: name, input, task, status, error, model_sha256: sha256 };
  return { row, earlierColumns: earlierColumnsOf(entry) };
}
