import { type TaskOptions, TomokitError, isTomokitError } from '@tomokit/volume';
import { groupBy, tracked } from '@tomokit/volume/internal';
import { type Source, fileName } from '../source.js';
import type { CodecOptions } from './codec-options.js';
import { instanceOf } from './instance.js';
import type { Instance } from './slice.js';
import { fewestSlices } from './kinds.js';
import { parseFile } from './parse.js';
import { type Stack, stacksOfSeries } from './series-stacks.js';
import { sliceReader } from './slice-values.js';

export type { Stack } from './series-stacks.js';

const filesAtOnce = 16;

const folderOf = ({ name }: Source): string => name.slice(0, name.length - fileName(name).length);
/** Equal for the files of one folder whose names differ only in their numbers. */
const namePattern = (source: Source): string =>
  folderOf(source) + fileName(source.name).replace(/[\da-f.]+/gi, '0');

/**
 * An error if an unreadable file may be one of this series' slices: a lost end slice would leave no gap.
 * `strays` holds truncated DICOM files by their folder, and other files by their `namePattern`.
 */
function strayFault(instances: Instance[], strays: Map<string, Source>): TomokitError | undefined {
  const stray = instances
    .map(({ source }) => strays.get(namePattern(source)) ?? strays.get(folderOf(source)))
    .find(Boolean);
  return (
    stray &&
    new TomokitError(
      'bad-input',
      `a file of ${stray.length} bytes among the slices is empty, truncated or unreadable; copy the series again, or remove that file if it is no slice`,
    )
  );
}

/** Groups by series UID or, where an anonymiser gave each slice its own, by folder and series number. */
function bySeries(instances: Instance[]): Instance[][] {
  const study = ({ patientKey, studyUid }: Instance): string => `${patientKey}\n${studyUid}\n`;
  const place = (one: Instance): string => `${study(one)}${folderOf(one.source)} ${one.seriesNumber}`;
  const stated = groupBy(instances, (one) => (one.seriesUid ? study(one) + one.seriesUid : place(one)));
  return groupBy(stated, (series) =>
    series.length === 1 && series[0].slices.length === 1 ? place(series[0]) + series[0].description : series,
  ).flatMap((alike) => (alike.length >= fewestSlices ? [alike.flat()] : alike));
}

/** Sorts files into stacks by their headers. Files that are not DICOM are passed over. */
export async function findStacks(
  sources: readonly Source[],
  options: TaskOptions & CodecOptions,
): Promise<Stack[]> {
  const instances: Instance[] = [];
  const strays = new Map<string, Source>();
  const sort = async (source: Source): Promise<Instance | Source> => {
    const file = await parseFile(source).catch((error: unknown) => {
      if (!isTomokitError(error) || error.code !== 'file-system') throw error;
    });
    return file ? instanceOf(file) : source;
  };
  for await (const [at] of tracked(sources, 'reading DICOM headers', options)) {
    if (at % filesAtOnce > 0) continue;
    for (const found of await Promise.all(sources.slice(at, at + filesAtOnce).map(sort))) {
      if (!('source' in found)) strays.set(namePattern(found), found);
      else if (found.isCutShort) strays.set(folderOf(found.source), found.source);
      else instances.push(found);
    }
  }
  const stacks: Stack[][] = [];
  for (const series of bySeries(instances)) {
    options.signal?.throwIfAborted();
    stacks.push(await stacksOfSeries(series, sliceReader(options), strayFault(series, strays)));
  }
  return stacks.flat().sort((a, b) => (a.number || 0) - (b.number || 0));
}
