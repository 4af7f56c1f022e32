import { existsSync } from 'node:fs';
import { parseSettings } from '@tomokit/model-file/internal';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { readBytes, readText } from '@tomokit/volume-io/node/internal';
import { type ZodType, z } from 'zod';
import type { Evaluation } from '../evaluation.js';
import { parseScores } from '../stored-scores.js';

const version = 1;

/** `parseSettings` is used only for its error message: a job's detections may exceed its size limit. */
function checked<T>(schema: ZodType<T>, stored: unknown): T {
  return schema.safeParse(stored).data ?? parseSettings(schema, stored, 'this file');
}

/** A study's JSON file, checked; undefined if there is none. */
export async function readStored<T>(path: string, schema: ZodType<T>): Promise<T | undefined> {
  if (!existsSync(path)) return undefined;
  const text = await readText(path);
  return aboutFile(path, () => {
    let stored: unknown;
    try {
      stored = JSON.parse(text);
    } catch (cause) {
      throw new TomokitError('bad-input', 'this is not valid JSON: look for a comment or a stray comma', {
        cause,
      });
    }
    const found = checked(z.object({ version: z.int().min(1) }), stored).version;
    if (found === version) return checked(schema, stored);
    throw new TomokitError(
      'unsupported',
      `this has format version ${found}, and this tomokit reads up to ${version}: update tomokit`,
    );
  });
}

export function writeStored(path: string, content: object): Promise<void> {
  return writeFileAtomically(path, `${JSON.stringify({ version, ...content }, null, 2)}\n`);
}

/** A `scores.json`, which may be longer than `readText` allows. */
export const readScores = (path: string): Promise<Evaluation> =>
  aboutFile(path, async () => parseScores(new TextDecoder().decode(await readBytes(path))));
