import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { readStored, writeStored } from './stored.js';

/** How a task ended. One that was killed, or has yet to end, has neither. */
export interface TaskRecord<Result> {
  readonly result?: Result;
  readonly error?: string;
}

const recordSchema = z.object({ result: z.unknown().optional(), error: z.string().optional() });
const pathOf = (folder: string, task: string): string => join(folder, `${task}.json`);

export async function readTaskRecord<Result>(folder: string, task: string): Promise<TaskRecord<Result>> {
  return ((await readStored(pathOf(folder, task), recordSchema)) ?? {}) as TaskRecord<Result>;
}

export const writeTaskRecord = (folder: string, task: string, record: TaskRecord<object>): Promise<void> =>
  writeStored(pathOf(folder, task), record);

export const removeTaskRecord = (folder: string, task: string): Promise<void> =>
  rm(pathOf(folder, task), { force: true });
