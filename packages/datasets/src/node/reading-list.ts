import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseReading } from '@tomokit/annotations';
import type { Finding } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import type { ListedCase } from '../case-problems.js';
import type { Case } from '../dataset.js';
import { isFolder } from './folders.js';
import { listManifest } from './layouts/manifest.js';
import { namesOfCase } from './private-names.js';
import { completeListing, recogniseFolder } from './read-dataset.js';
import { readingsFolder } from './readings.js';

/** A case to annotate in the viewer, and the files where its annotations are saved. */
export interface ReadingCase {
  readonly entry: Case;
  /** What is wrong with its listing. */
  readonly faults: readonly string[];
  /** Whether it counts as annotated. One whose Slicer file is empty, damaged or ambiguous does not. */
  readonly read: boolean;
  /** Its own `.mrk.json` file, or else one among the data set's readings. It need not exist. */
  readonly reading: string;
  readonly verdicts: string;
}

export interface ReadingList {
  readonly cases: ReadingCase[];
  readonly findings: readonly Finding[];
  /** The manifest, if there is one. */
  readonly file?: string;
}

async function isRead({ entry: { annotation }, reading }: ListedCase): Promise<boolean> {
  if (!reading || annotation !== reading) return annotation !== undefined;
  return readText(reading)
    .then((text) => parseReading(text).read)
    .catch(() => false);
}

/**
 * The cases of a data set, or of a folder of scans or DICOM folders; undefined if none. `readDataset` on the
 * same path finds readings saved where this says. Files that `mayWrite` refuses are left alone.
 */
export async function listForReading(
  path: string,
  mayWrite: (file: string) => Promise<boolean> = () => Promise.resolve(true),
): Promise<ReadingList | undefined> {
  const found = (await isFolder(path)) ? await recogniseFolder(path, true) : await listManifest(path);
  if (!found) return undefined;
  const { listed, findings, file } = await completeListing(path, found, { checkFiles: false });
  const folder = readingsFolder(path, found);
  // Saving one case must not change another.
  const shared = new Set<ListedCase>(
    groupBy(listed, ({ reading }) => reading ?? '')
      .filter(({ length }) => length > 1)
      .flat(),
  );
  const cases: ReadingCase[] = [];
  for (const item of listed) {
    const { entry, faults = [], reading: saved } = item;
    const isKept = saved && !shared.has(item) && (await mayWrite(saved));
    const reading = isKept ? saved : join(folder, `${entry.name}.mrk.json`);
    const paths = namesOfCase(entry).map((name) => join(folder, `${name}.verdicts.json`));
    const verdicts = paths.find((one) => existsSync(one)) ?? paths[0];
    cases.push({ entry, faults, read: await isRead(item), reading, verdicts });
  }
  return { cases, findings: findings.filter(({ code }) => code !== 'unnamed'), file };
}
