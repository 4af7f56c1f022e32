import { existsSync } from 'node:fs';
import { parseJson, parseSettings } from '@tomokit/model-file/internal';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { z } from 'zod';
import { isSettings } from './recipe.js';
import type { CaseHashes } from './trainer.js';

const formatVersion = 1;

/** What decides a run's weights. A run goes on only while this stays the same. */
export interface RunIdentity {
  readonly settings: object;
  readonly cases: readonly CaseHashes[];
}

/** The content of `run.json`. */
export interface RunRecord extends RunIdentity {
  /** The preset's settings when the run began, by its name. */
  readonly presets: Readonly<Record<string, object>>;
  /** One for each time that the run began or resumed, after `step`. */
  readonly starts: readonly { at: string; step: number; tomokit: string; node: string; backend: string }[];
  /** Absent if the run began without support for validation. Such a run resumes without it. */
  readonly validates?: boolean;
  /** The run had finished after `steps`, and was then extended. */
  readonly extension?: { steps: number; to: number };
  readonly result?: { sha256: string; steps: number; lastLoss: number; seconds: number };
}

export async function writeRunRecord(path: string, record: RunRecord): Promise<void> {
  await writeFileAtomically(path, `${JSON.stringify({ tomokitRun: formatVersion, ...record }, null, 2)}\n`);
}

export async function readRunRecord(path: string): Promise<RunRecord | undefined> {
  if (!existsSync(path)) return undefined;
  const [text, number] = [z.string(), z.number()];
  const schema = z.object({
    tomokitRun: z.literal(formatVersion),
    settings: z.record(text, z.unknown()),
    presets: z.record(text, z.looseObject({})),
    cases: z.array(
      z.object({
        name: text,
        scan: text,
        channels: z.array(text).optional(),
        grid: text,
        reference: text,
        validation: z.boolean().optional(),
      }),
    ),
    validates: z.boolean().optional(),
    extension: z.object({ steps: number, to: number }).optional(),
    starts: z.array(z.object({ at: text, step: number, tomokit: text, node: text, backend: text })).min(1),
    result: z.object({ sha256: text, steps: number, lastLoss: number, seconds: number }).optional(),
  });
  return aboutFile(path, async () => {
    const stored = parseJson(await readText(path), "the run's record");
    if (isSettings(stored) && Number(stored.tomokitRun) > formatVersion) {
      throw new TomokitError('unsupported', 'a newer tomokit wrote this run: update tomokit');
    }
    return parseSettings(schema, stored, "the run's record");
  });
}

/** Each setting that differs, by its path. */
export function changedSettings(was: unknown, now: unknown, path: string[] = []): string[] {
  if (isSettings(was) && isSettings(now)) {
    return Object.keys({ ...was, ...now }).flatMap((key) =>
      changedSettings(was[key], now[key], [...path, key]),
    );
  }
  const [before, after] = [was, now].map((value) => JSON.stringify(value) ?? 'not given');
  return before === after ? [] : [`${path.join('.')} was ${before}, and is now ${after}`];
}

const partNames = {
  scan: 'scan',
  grid: "scan's position or spacing",
  reference: 'annotation or labels',
} as const;

export function changedCases(was: readonly CaseHashes[], now: readonly CaseHashes[]): string[] {
  const earlier = new Map(was.map((entry) => [entry.name, entry]));
  const changes = now.flatMap((entry) => {
    const old = earlier.get(entry.name);
    earlier.delete(entry.name);
    if (!old) return `${entry.name} is new`;
    const part = (['scan', 'grid', 'reference'] as const).find((key) => old[key] !== entry[key]);
    if (part) return `${entry.name}: its ${partNames[part]} changed`;
    return old.validation === entry.validation
      ? []
      : `${entry.name} is ${old.validation ? 'no longer' : 'now'} a validation case`;
  });
  changes.push(...[...earlier.keys()].map((name) => `${name} is gone`));
  const isReordered = changes.length === 0 && now.some(({ name }, i) => name !== was[i].name);
  return isReordered ? ['the cases are in another order'] : changes;
}

const mostListed = 10;

/** Throws if there are any `changes`. */
export function refuseChanges(folder: string, what: string, changes: readonly string[], advice = ''): void {
  if (changes.length === 0) return;
  const rest = changes.length > mostListed ? [`and ${changes.length - mostListed} more`] : [];
  const lead = `this run was begun with other ${what}. Restore them, or choose another --out:`;
  throw new TomokitError(
    'bad-argument',
    [lead, ...changes.slice(0, mostListed), ...rest].join('\n  ') + advice,
    {
      file: folder,
    },
  );
}
