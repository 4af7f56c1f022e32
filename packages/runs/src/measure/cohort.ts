import { existsSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { formatTable } from '@tomokit/annotations';
import type { LabelNames } from '@tomokit/datasets';
import { type Case, isDataset, readDataset } from '@tomokit/datasets/node';
import { aboutCase, unusedChannels } from '@tomokit/datasets/node/internal';
import { type Finding, TomokitError } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { encodeVolume } from '@tomokit/volume-io';
import {
  type ReadOptions,
  isDicomFolder,
  isVolumePath,
  readVolume,
  shownNames,
} from '@tomokit/volume-io/node';
import { describeFailure } from '../failure.js';
import { filesOf, protectInputs, writeOnce } from '../files.js';
import { type Listeners, countOf, note, tell } from '../listeners.js';
import { type Row, measureCase, sacColumns, structureColumns } from './case.js';

/** The options of `measure`. */
export interface MeasureOptions extends Omit<ReadOptions, keyof Listeners>, Listeners {
  /** One scan's label map, or its aneurysms as two points each. Without it, a data set is measured. */
  readonly file?: string;
  /** Where to write the CSV table. Without it, no table is written. */
  readonly out?: string;
  /** A folder in which each case gets `measurements.mrk.json` and, for aneurysms, `sacs.nii.gz`. */
  readonly outlines?: string;
  /** Whether to replace existing output files with other content. By default they are an error. */
  readonly overwrite?: boolean;
  readonly labelNames?: LabelNames;
  /** Resample labels that are on another grid than their scan's, instead of refusing them. */
  readonly resample?: boolean;
}

/** The measurements, as rows and as CSV text, and the outcome of each case. */
export interface MeasureResult {
  /** One for each label and each aneurysm, and one with an `error` for each case that failed. */
  readonly rows: readonly Row[];
  readonly csv: string;
  readonly cases: readonly { readonly case: string; readonly error?: string }[];
}

async function holdsPoints(path: string): Promise<boolean> {
  const names = await readdir(path).catch(() => undefined);
  if (!names) return /\.(f?csv|tsv|txt|json)$/i.test(path);
  return !names.some(isVolumePath) && names.some((name) => /\.(f?csv|mrk\.json)$/i.test(name));
}

async function casesAt(path: string, options: MeasureOptions): Promise<Case[]> {
  const { file, labelNames, resample, prefer } = options;
  if (file !== undefined) {
    const [{ name }, role] = [
      await shownNames(path, options),
      (await holdsPoints(file)) ? 'annotation' : 'label',
    ];
    return [{ name, image: path, [role]: file, labelNames, resample, prefer }];
  }
  // A folder of results can be read as a data set, although `isDataset` returns false for it.
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (!(await isDataset(path)) && (!isFolder || (await isDicomFolder(path)))) {
    const message = 'give a scan and then its labels or its two-point annotation, or give a data set';
    throw new TomokitError('bad-argument', message);
  }
  const { cases, findings } = await readDataset(path, { labelNames, resample, prefer, checkFiles: false });
  tell(options, [...findings, ...unusedChannels(cases)], 'the data set');
  const read = cases.filter(({ label, annotation }) => label ?? annotation);
  if (read.length === 0)
    throw new TomokitError('bad-input', 'no case has labels or an annotation', { file: path });
  if (read.length < cases.length)
    note(
      options,
      'unread',
      `${countOf(cases.length - read.length, 'case')} without labels or an annotation left out`,
    );
  return read;
}

export async function measureCohort(path: string, options: MeasureOptions): Promise<MeasureResult> {
  const { file, out, outlines, overwrite, signal, onProgress } = options;
  const cases = await casesAt(path, options);
  const inputs = [path, ...filesOf(cases)];
  protectInputs(inputs, out === undefined ? [] : [out]);
  async function write(target: string, content: string | Uint8Array, option: string): Promise<void> {
    if (existsSync(target)) protectInputs(inputs, [target]);
    if (overwrite) return writeFileAtomically(target, content);
    await writeOnce(target, Buffer.from(content), `${option}, or add --overwrite`);
  }

  async function rowsOf(entry: Case): Promise<Row[]> {
    const onFinding = (finding: Finding) => tell(options, [finding], entry.name);
    const volume = options.volume ?? entry.volume;
    const scan = await readVolume(entry.image, { ...options, volume, onFinding, onProgress: undefined });
    const { rows, findings, markups, sacs } = await measureCase(scan, entry);
    findings.forEach(onFinding);
    if (outlines === undefined) return rows;
    await write(join(outlines, entry.name, 'measurements.mrk.json'), markups, '--outlines');
    if (sacs) await write(join(outlines, entry.name, 'sacs.nii.gz'), await encodeVolume(sacs), '--outlines');
    return rows;
  }

  const rows: Row[] = [];
  const outcomes: { case: string; error?: string }[] = [];
  for (const entry of cases) {
    signal?.throwIfAborted();
    let error: string | undefined;
    try {
      for (const row of await aboutCase(entry, () => rowsOf(entry))) rows.push({ case: entry.name, ...row });
    } catch (failure) {
      if (file !== undefined || signal?.aborted) throw failure;
      error = describeFailure(failure);
      rows.push({ case: entry.name, error });
    }
    onProgress?.({
      stage: 'measuring',
      done: outcomes.push({ case: entry.name, error }),
      total: cases.length,
    });
  }
  const columns = new Set([
    'case',
    ...(cases.some(({ label }) => label) ? structureColumns : []),
    ...(cases.some(({ annotation }) => annotation) ? sacColumns : []),
    ...(file === undefined ? ['error'] : []),
  ]);
  const csv = formatTable(rows, [...columns]);
  if (out !== undefined) await write(out, csv, '--out');
  return { rows, csv, cases: outcomes };
}
