// Reads the results of `segment` as labels for training or scoring another model.
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { type Finding, TomokitError, isTomokitError } from '@tomokit/volume';
import { groupBy, warning } from '@tomokit/volume/internal';
import type { Case } from '../../dataset.js';
import type { Listing } from '../layouts/layout.js';
import { auditFiles } from './case-files.js';
import { isResultOf, readResults } from './read-results.js';
import { readRecord } from './record.js';

const labelsFile = 'labels.nii.gz';

/** A folder of `segment`'s results as a data set: each finished case's scan, with its labels. */
export async function listResults(folder: string): Promise<Listing | undefined> {
  const finished = (await readResults(folder)).filter(
    ({ status, record }) => status === 'ok' && record && labelsFile in record.files,
  );
  const listed = finished.map(({ name, folder, input = '', record }) => ({
    entry: {
      name,
      image: isAbsolute(input) ? input : '',
      label: resolve(join(folder, labelsFile)),
      channelNames: record!.channelNames,
      channelFiles: record!.channelFiles,
    },
    faults: isAbsolute(input)
      ? []
      : ['its results do not say where its scan is, as for DICOM: list both in a manifest'],
  }));
  return listed.length > 0 ? { layout: 'results of segment', listed, findings: [] } : undefined;
}

/** A model that made some of a cohort's labels. */
export interface Teacher {
  readonly name: string;
  readonly licence?: string;
  readonly cases: number;
  /** How many of its label maps have been changed since. */
  readonly edited: number;
}

async function teacherOf({ name, label, image, prefer, volume }: Case) {
  const unlessUnreadable = (error: unknown) =>
    isTomokitError(error) ? undefined : Promise.reject(error as Error);
  const record = label ? await readRecord(dirname(label)).catch(unlessUnreadable) : undefined;
  if (!label || !record?.model || !Object.hasOwn(record.files, basename(label))) return [];
  // Pairing the labels with another scan may be deliberate, but a changed file at the same path is an error.
  const isReplaced =
    record.input === image &&
    (await isResultOf({ record }, image, { prefer, volume }).catch(unlessUnreadable)) === false;
  if (isReplaced)
    throw new TomokitError(
      'bad-input',
      `the scan of ${name} has changed since a model labelled it: segment it again`,
    );
  const { edited } = await auditFiles(dirname(label), record, [basename(label)]);
  const { name: model = 'a model', licence } = record.model.card as Partial<Teacher>;
  return [{ name: model, licence, isEdited: edited.length > 0 }];
}

/** The models whose results are the labels of these cases. */
export async function teachersOf(cases: readonly Case[]): Promise<Teacher[]> {
  const found = [];
  for (const entry of cases) found.push(...(await teacherOf(entry)));
  return groupBy(found, ({ name }) => name).map((some) => ({
    name: some[0].name,
    licence: some[0].licence,
    cases: some.length,
    edited: some.filter(({ isEdited }) => isEdited).length,
  }));
}

export function modelLabelledFinding({ name, cases, edited }: Teacher): Finding {
  const since = edited > 0 ? `, and ${edited} of them edited since` : '';
  const message = `${cases} ${cases === 1 ? 'reference is' : 'references are'} model-labelled, by ${name}${since}: scores on them show agreement with that model, not accuracy`;
  return warning('model-labelled', message);
}
