import { appendFileSync, existsSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { readFile, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type ValidationScores, encodeEventHeader, encodeScalarEvent } from '@tomokit/training';
import { fileSystemError, writeFilesAtomically } from '@tomokit/volume/node/internal';

export interface StepRecord {
  readonly step: number;
  readonly steps?: number;
  readonly loss: number;
  readonly validation?: ValidationScores;
}

export interface LoggedStep extends StepRecord {
  /** The working time so far, summed over all resumptions. */
  readonly seconds: number;
}

export interface RunLog {
  readonly records: readonly LoggedStep[];
  add(record: LoggedStep): void;
  /** Makes sure that the lines so far outlast a power cut. */
  flush(): void;
}

export const metricsFile = 'metrics.jsonl';
const isOwnEventFile = (name: string) => /^events\.out\.tfevents\.\d+\.tomokit$/.test(name);

/** Whether another tool wrote this `metrics.jsonl`, as the name is a common one. */
export async function isOthersLog(path: string): Promise<boolean> {
  return existsSync(path) && !/^(\{"step":1,|$)/.test(await readFile(path, 'utf8'));
}

/** The logged steps up to `step`. A half-written line from a crash is skipped. */
async function linesUpTo(path: string, step: number): Promise<LoggedStep[]> {
  if (step === 0 || !existsSync(path)) return [];
  const records = (await readFile(path, 'utf8')).split('\n').flatMap((line) => {
    try {
      return [JSON.parse(line) as LoggedStep];
    } catch {
      return [];
    }
  });
  return records.filter((record) => record.step <= step);
}

/**
 * Opens a run's `metrics.jsonl` and TensorBoard file, cut back to `step`, since later steps will be run again.
 * The event file is made anew from the lines, and a TensorBoard that is watching goes over to it.
 */
export async function openRunLog(folder: string, step: number, startedAt: string): Promise<RunLog> {
  const metrics = join(folder, metricsFile);
  const events = join(folder, `events.out.tfevents.${Date.now()}.tomokit`);
  const origin = Date.parse(startedAt) / 1000;
  const toLine = (record: LoggedStep) => `${JSON.stringify(record)}\n`;
  const toEvent = ({ step, seconds, ...values }: LoggedStep) =>
    encodeScalarEvent(origin + seconds, step, { ...values, steps: undefined });

  const kept = await linesUpTo(metrics, step);
  for (const name of (await readdir(folder)).filter(isOwnEventFile)) await rm(join(folder, name));
  await writeFilesAtomically([
    [metrics, kept.map(toLine).join('')],
    [events, Buffer.concat([encodeEventHeader(origin), ...kept.map(toEvent)])],
  ]);

  /** If the disk is full, the partly written record is cut off again. */
  function append(path: string, content: string | Uint8Array): void {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    try {
      appendFileSync(path, content);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall === 'write') truncateSync(path, size);
      throw fileSystemError('write', path, error);
    }
  }

  return {
    records: kept,
    add(record: LoggedStep) {
      append(metrics, toLine(record));
      append(events, toEvent(record));
      kept.push(record);
    },
    flush: () => writeFileSync(metrics, '', { flag: 'a', flush: true }),
  };
}
