import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseReading, parseVerdicts } from '@tomokit/annotations';
import { readMark } from '@tomokit/annotations/internal';
import { isSameScan, scanOfSaved } from '@tomokit/datasets/internal';
import { ifPresent } from '@tomokit/datasets/node/internal';
import type { SavedFiles, SavedKind, Saving } from '@tomokit/viewer/api';
import { isTomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { writeFilesAtomically } from '@tomokit/volume/node/internal';
import { readBytes, readText } from '@tomokit/volume-io/node/internal';
import { Refusal } from './refusal.js';

type Paths = Readonly<Partial<Record<SavedKind, string>>>;

const kinds = ['annotation', 'verdicts'] as const;
const parsers = { annotation: parseReading, verdicts: parseVerdicts };

export async function readSaved(paths: Paths): Promise<SavedFiles> {
  const saved: SavedFiles = {};
  for (const kind of kinds) {
    const file = paths[kind] && (await ifPresent(paths[kind]));
    if (!file) continue;
    // A file that is not UTF-8 must still open, so that saving can set it aside.
    const text = await readText(file).catch(async () => new TextDecoder().decode(await readBytes(file)));
    saved[kind] = { name: basename(file), text, etag: createHash('sha256').update(text).digest('base64url') };
  }
  return saved;
}

/** Whether the earlier file needs a backup before it is replaced: it is damaged, or of another scan. */
function mustBeKept(kind: SavedKind, earlier: string, text: string): boolean {
  try {
    parsers[kind](earlier);
    const [was, now] = [earlier, text].map(scanOfSaved);
    return earlier.includes('\uFFFD') || Boolean(was && !(now && isSameScan(was, now)));
  } catch (error) {
    // A newer tomokit's file is never replaced.
    if (isTomokitError(error) && error.code === 'bad-input') return true;
    throw error;
  }
}

function assertKeepsMarkups(earlier: string, text: string): void {
  const { others } = parseReading(text);
  if (!parseReading(earlier).others.every((was) => others.some((now) => isDeepStrictEqual(was, now))))
    throw new Refusal(422, "this would lose one of the earlier file's other markups");
}

function unusedName(file: string): string {
  let count = 1;
  while (existsSync(`${file}.old${count}`)) count++;
  return `${file}.old${count}`;
}

async function saveNow(paths: Required<Paths>, saving: Saving): Promise<SavedFiles> {
  const before = await readSaved(paths);
  // A reading and its verdicts must agree, so a change to either counts.
  if (kinds.some((kind) => before[kind]?.etag !== saving[kind]?.etag))
    throw new Refusal(412, 'the file has changed since it was opened');
  const writes: [string, string | Uint8Array][] = [];
  for (const kind of kinds) {
    const [file, text, earlier] = [paths[kind], saving[kind]?.text, before[kind]?.text];
    if (text === undefined) continue;
    parsers[kind](text);
    if (kind === 'annotation' && readMark(text) === undefined)
      throw new Refusal(422, 'the file must say whether the case is read');
    if (earlier !== undefined) {
      if (await aboutFile(file, () => mustBeKept(kind, earlier, text)))
        writes.push([unusedName(file), await readBytes(file)]);
      else if (kind === 'annotation') assertKeepsMarkups(earlier, text);
    }
    writes.push([file, text]);
  }
  await writeFilesAtomically(writes);
  return readSaved(paths);
}

/** Saves run one at a time, so that two tabs cannot both pass the etag check before either has written. */
let lastSave: Promise<unknown> = Promise.resolve();

/** Writes a case's files if both are as the page last saw them. */
export function save(paths: Required<Paths>, saving: Saving): Promise<SavedFiles> {
  const saved = lastSave.then(() => saveNow(paths, saving));
  lastSave = saved.catch(() => {});
  return saved;
}
