import { formatTable, parseTable } from '@tomokit/annotations';
import { TomokitError } from '@tomokit/volume';
import { type Case, type Dataset, healthy, mapPaths } from './dataset.js';

export interface ManifestRow {
  readonly line: number;
  readonly entry: Case;
}

export interface Problem {
  readonly line: number;
  readonly message: string;
}

const optionalColumns = ['annotation', 'label', 'patient'] as const;

/** Results go into a folder of the case's name, on any system, and the name goes into spreadsheets. */
function nameFault(name: string): string | undefined {
  if (name === '') return 'the case has no name';
  const fault = (
    [
      [/\uFFFD/, 'is not UTF-8; save the file as "CSV UTF-8"'],
      [/[/\\:*?"<>|\p{Cc}]/u, 'cannot name a folder; leave out / \\ : * ? " < > | and control characters'],
      [/^[-.=+@#']|\.$/, "may not start with one of - . = + @ # ' or end with a dot"],
      [/^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i, 'is reserved on Windows'],
    ] as const
  ).find(([pattern]) => pattern.test(name));
  if (fault) return `the case name ${JSON.stringify(name)} ${fault[1]}`;
  return new TextEncoder().encode(name).length > 200 ? 'the case name is longer than 200 bytes' : undefined;
}

/** What is wrong with the rows, as far as can be told without their files. */
export function rowProblems(rows: readonly ManifestRow[]): Problem[] {
  const firstLines = new Map<string, number>();
  return rows.flatMap(({ line, entry: { name, image } }) => {
    // macOS and Windows would give names that differ only so the same folder.
    const key = name.normalize().toLowerCase();
    const earlier = firstLines.get(key);
    if (name && earlier === undefined) firstLines.set(key, line);
    return [
      nameFault(name),
      earlier !== undefined && `the case name ${JSON.stringify(name)} is already used on line ${earlier}`,
      image === '' && 'the image is not given',
    ].flatMap((message) => (message ? { line, message } : []));
  });
}

/** Throws one error that lists every problem. */
export function assertNoProblems(problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  const lines = problems
    .toSorted((a, b) => a.line - b.line)
    .map(({ line, message }) => `line ${line}: ${message}`);
  const message =
    lines.length === 1 ? lines[0] : [`there are ${lines.length} problems:`, ...lines].join('\n  ');
  throw new TomokitError('bad-input', message);
}

export function manifestRows(text: string): ManifestRow[] {
  const { rows } = parseTable(text, { required: ['case', 'image'] });
  if (rows.length === 0) throw new TomokitError('bad-input', 'the manifest has a header but lists no case');
  return rows.map(({ line, cells }) => {
    const { annotation, label, patient } = cells;
    const entry = {
      name: cells.case,
      image: cells.image,
      ...(annotation && { annotation: annotation.toLowerCase() === healthy ? healthy : annotation }),
      ...(label && { label }),
      ...(patient && { patient }),
    };
    return { line, entry: mapPaths(entry, (path) => path.replaceAll('\\', '/')) };
  });
}

/** Reads a manifest's text. Paths stay relative to the manifest, and no file is looked for. */
export function parseManifest(text: string): Dataset {
  const rows = manifestRows(text);
  assertNoProblems(rowProblems(rows));
  return { cases: rows.map(({ entry }) => entry) };
}

/** A manifest's text, with the optional columns that any case uses. */
export function formatManifest(cases: readonly Case[]): string {
  assertNoProblems(rowProblems(cases.map((entry, i) => ({ line: i + 2, entry }))));
  const rows = cases.map((entry) => ({
    case: entry.name,
    // Otherwise a path such as -1.nii would be escaped as a formula, and no longer be found.
    ...mapPaths(entry, (path) => (/^[\p{L}\p{N}./_]/u.test(path) ? path : `./${path}`)),
  }));
  const used = optionalColumns.filter((column) => cases.some((entry) => entry[column]));
  return formatTable(rows, ['case', 'image', ...used]);
}
