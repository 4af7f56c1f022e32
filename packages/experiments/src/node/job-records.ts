import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { readStored, writeStored } from './stored.js';

/** How a job ended. One that was killed or is still running has neither a result nor an error. */
export interface JobRecord<Result> {
  readonly result?: Result;
  readonly error?: string;
}

const recordSchema = z.object({ result: z.unknown().optional(), error: z.string().optional() });
const pathOf = (folder: string, job: string): string => join(folder, `${job}.json`);

export async function readJobRecord<Result>(folder: string, job: string): Promise<JobRecord<Result>> {
  return ((await readStored(pathOf(folder, job), recordSchema)) ?? {}) as JobRecord<Result>;
}

export const writeJobRecord = (folder: string, job: string, record: JobRecord<object>): Promise<void> =>
  writeStored(pathOf(folder, job), record);

export const removeJobRecord = (folder: string, job: string): Promise<void> =>
  rm(pathOf(folder, job), { force: true });
