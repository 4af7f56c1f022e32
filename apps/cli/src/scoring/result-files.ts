import { join } from 'node:path';
import type { ReportFiles, TrainingLog } from '@tomokit/report';
import { aboutFile } from '@tomokit/volume/internal';
import { protectInputs } from '@tomokit/runs/node/internal';

interface ResultFolder {
  readonly out: string;
  /** The JSON file by whose `format`, which starts with "tomokit-", an earlier result is known. */
  readonly mark: string;
  readonly inputs: readonly string[];
}

/** Scores and logs may be longer than `readText` allows. */
export async function readLongText(path: string): Promise<string> {
  const { readBytes } = await import('@tomokit/volume-io/node/internal');
  return new TextDecoder().decode(await readBytes(path));
}

/** Throws if writing these files would replace an input, or anything but an earlier result. */
export async function protectResults(folder: ResultFolder, names: readonly string[]): Promise<void> {
  protectInputs(
    folder.inputs,
    names.map((name) => join(folder.out, name)),
  );
  await (await import('@tomokit/report/node/internal')).protectFolder(folder, names);
}

/** The same for the files of `writeReport`, and `more`. */
export async function protectReport(
  out: string,
  inputs: readonly string[],
  ...more: string[]
): Promise<void> {
  const { reportMark: mark, reportNames } = await import('@tomokit/report/node/internal');
  await protectResults({ out, mark, inputs }, [...reportNames, ...more]);
}

export async function writeResults(folder: ResultFolder, files: ReportFiles): Promise<void> {
  await protectResults(folder, Object.keys(files));
  await (await import('@tomokit/report/node/internal')).writeFolder(folder, files);
}

/** A run's `metrics.jsonl`, and the name of its curves. */
export interface NamedLog {
  readonly name: string;
  readonly path: string;
}

export async function readTrainingLogs(logs: readonly NamedLog[] = []): Promise<TrainingLog[]> {
  const { parseTrainingLog } = await import('@tomokit/report');
  const read = [];
  for (const { name, path } of logs) {
    const text = await readLongText(path);
    read.push({ name, records: await aboutFile(path, () => parseTrainingLog(text)) });
  }
  return read;
}
