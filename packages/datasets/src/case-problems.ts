import { TomokitError } from '@tomokit/volume';
import { type Case, nameKey } from './dataset.js';

/** A case as its layout lists it, before any of its files is opened. */
export interface ListedCase {
  readonly entry: Case;
  /** Its line in the manifest, if there is one. */
  readonly line?: number;
  /** What is wrong with the listing. */
  readonly faults?: readonly string[];
  /** The `.mrk.json` file that decides its annotation, such as a reading saved by `tomokit view`. */
  readonly reading?: string;
}

/** A name must be valid as a folder's on every system, and must not look like a spreadsheet formula. */
function nameFault(name: string): string | undefined {
  if (name === '') return 'the case has no name';
  const fault = (
    [
      [/[/\\:*?"<>|\p{Cc}]/u, 'cannot name a folder; leave out / \\ : * ? " < > | and control characters'],
      [/^[-.=+@#']|\.$/, "may not start with one of - . = + @ # ' or end with a dot"],
      [/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i, 'is reserved on Windows'],
    ] as const
  ).find(([pattern]) => pattern.test(name));
  if (fault) return `the case name ${JSON.stringify(name)} ${fault[1]}`;
  return new TextEncoder().encode(name).length > 200 ? 'the case name is longer than 200 bytes' : undefined;
}

/** Adds the faults that can be told without the files. */
export function withNameFaults(listed: readonly ListedCase[]): ListedCase[] {
  const firsts = new Map<string, ListedCase>();
  return listed.map((item) => {
    const { name, image } = item.entry;
    const earlier = firsts.get(nameKey(name));
    if (name && !earlier) firsts.set(nameKey(name), item);
    const where = earlier?.line ? `on line ${earlier.line}` : `for ${earlier?.entry.image}`;
    const faults = [
      nameFault(name),
      earlier && `the case name ${JSON.stringify(name)} is already used ${where}`,
      image === '' && 'the image is not given',
    ];
    return { ...item, faults: [...faults.flatMap((fault) => fault || []), ...(item.faults ?? [])] };
  });
}

/** The cases, or one error that lists every fault. */
export function soundCases(listed: readonly ListedCase[]): Case[] {
  const lines = listed.flatMap(({ entry, line, faults = [] }) =>
    faults.map((fault) => `${line ? `line ${line}` : entry.name}: ${fault}`),
  );
  if (lines.length === 0) return listed.map(({ entry }) => entry);
  const message =
    lines.length === 1 ? lines[0] : [`there are ${lines.length} problems:`, ...lines].join('\n  ');
  throw new TomokitError('bad-input', message);
}
