// Extends a finished run. Its models are first copied to `step-N` in its folder, and training starts there.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { FitOptions, MethodTypes } from '@tomokit/training';
import { validationOf } from '@tomokit/training/internal';
import { TomokitError } from '@tomokit/volume';
import { fileSystemError } from '@tomokit/volume/node/internal';
import { readModel } from '../models.js';
import { runFiles } from './files.js';
import type { RunRecord } from './record.js';

const folderOf = (out: string, steps: number) => join(out, `step-${steps}`);

/** Whether a finished run must now be extended to step `to`. Throws if it cannot be. */
export function isToExtend(out: string, earlier: RunRecord | undefined, to: number | undefined): boolean {
  const { result, extension } = earlier ?? {};
  if (to === undefined || to === (result?.steps ?? extension?.to)) return false;
  if (result && Number.isInteger(to) && to > result.steps) return true;
  const message = result
    ? `this run has ${result.steps} steps already, so --extend-to must be a whole number above that`
    : 'only a finished run can be extended: finish it first, with its own command';
  throw new TomokitError('bad-argument', message, { file: out });
}

/** Copies a finished run's models, and returns its record with the result removed, so that it resumes. */
export async function beginExtension(
  out: string,
  { result, ...record }: RunRecord,
  to: number,
): Promise<RunRecord> {
  const [{ model, best, last, checkpoint }, folder] = [runFiles(out), folderOf(out, result!.steps)];
  try {
    await mkdir(folder, { recursive: true });
    for (const path of [model, best, last].filter(existsSync))
      await copyFile(path, join(folder, basename(path)));
    await rm(checkpoint, { force: true });
  } catch (error) {
    throw fileSystemError('write', folder, error);
  }
  return { ...record, extension: { steps: result!.steps, to } };
}

export async function readExtension(
  out: string,
  extension: NonNullable<RunRecord['extension']>,
): Promise<FitOptions<MethodTypes>['extend']> {
  const files = runFiles(folderOf(out, extension.steps));
  const model = await readModel(files.model);
  const kept = validationOf(model)?.weights;
  const read = async (weights: 'best' | 'last') => (kept === weights ? model : readModel(files[weights]));
  return kept
    ? { ...extension, last: await read('last'), best: await read('best') }
    : { ...extension, last: model };
}
