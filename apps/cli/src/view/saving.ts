import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { parseReading, parseVerdicts } from '@tomokit/annotations';
import { readMark } from '@tomokit/annotations/internal';
import { ifPresent } from '@tomokit/datasets/node/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { Refusal } from './refusal.js';

export type SavedKind = 'annotation' | 'verdicts';

const etagOf = (text: string): string => `"${createHash('sha256').update(text).digest('base64url')}"`;

export async function readSaved(file: string): Promise<{ text: string; etag: string } | undefined> {
  if (!(await ifPresent(file))) return undefined;
  const text = await readText(file);
  return { text, etag: etagOf(text) };
}

/** Each throws unless the new text may replace the earlier. A damaged or newer file is never replaced. */
const checks: Record<SavedKind, (text: string, earlier?: string) => void> = {
  annotation(text, earlier) {
    const { others } = parseReading(text);
    if (readMark(text) === undefined) throw new Refusal(422, 'the file must say whether the case is read');
    if (earlier === undefined) return;
    if (earlier.includes('\uFFFD'))
      throw new Refusal(422, 'the earlier file is not UTF-8, so saving would spoil it');
    if (!parseReading(earlier).others.every((was) => others.some((now) => isDeepStrictEqual(was, now))))
      throw new Refusal(422, "this would lose one of the earlier file's other markups");
  },
  verdicts(text, earlier) {
    for (const one of [text, earlier ?? text]) parseVerdicts(one);
  },
};

/** Two tabs must not both pass the comparison before either has written. */
let lastSave: Promise<unknown> = Promise.resolve();

/** Writes the file if it still has the ETag `expected`, or is absent where none is. Gives the new ETag. */
export function save(file: string, kind: SavedKind, text: string, expected?: string): Promise<string> {
  const saving = lastSave.then(async () => {
    const earlier = await readSaved(file);
    if (earlier?.etag !== expected) throw new Refusal(412, 'the file has changed since it was opened');
    checks[kind](text, earlier?.text);
    await writeFileAtomically(file, text);
    return etagOf(text);
  });
  lastSave = saving.catch(() => {});
  return saving;
}
