// A case's channels: files named as nnU-Net names them, or the volumes of one 4D file.
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Case } from '@tomokit/datasets';
import { TomokitError, type Volume, assertSameGrid, isTomokitError } from '@tomokit/volume';
import { aboutFile, groupBy } from '@tomokit/volume/internal';
import {
  type ReadOptions,
  caseName,
  isVolumePath,
  readVolume,
  readVolumeInfo,
} from '@tomokit/volume-io/node';
import { countOf } from '../listeners.js';
import type { TakeScan } from './read-ahead.js';

export interface ChannelFiles {
  readonly image: string;
  /** Every file of the case, in order, if they are numbered. `image` is one of them. */
  readonly channelFiles?: readonly string[];
}

const ending = /_(\d{4})$/;
const numberOf = (path: string) => Number(isVolumePath(path) ? ending.exec(caseName(path))?.[1] : NaN);
const isNumbered = (path: string) => numberOf(path) >= 0;
export const stemOf = (path: string): string => caseName(path).replace(ending, '');
const keyOf = (path: string) => (isNumbered(path) ? `${join(dirname(path), stemOf(path))}_` : path);

/** Joins `NAME_0000` and `NAME_0001`. To a model of one channel, numbered files without `_0000` are separate scans. */
export function groupChannels(paths: readonly string[], count: number): ChannelFiles[] {
  return groupBy(paths, keyOf).flatMap((group) => {
    const files = group.toSorted((a, b) => numberOf(a) - numberOf(b));
    const isOneCase = count > 1 ? isNumbered(files[0]) : numberOf(files[0]) === 0;
    return isOneCase ? { image: files[0], channelFiles: files } : files.map((image) => ({ image }));
  });
}

/** A data set's cases with their channels. A folder of scans lists every file; the other layouts list one of each case. */
export async function withChannels(
  cases: readonly Case[],
  layout: string,
  count: number,
): Promise<(Case & ChannelFiles)[]> {
  const byImage = new Map(cases.map((entry) => [entry.image, entry]));
  const images = [...byImage.keys()];
  if (layout === 'paired files') {
    return groupChannels(images, count).map((group) => ({
      ...byImage.get(group.image)!,
      ...(group.channelFiles && { ...group, name: stemOf(group.image) }),
    }));
  }
  if (layout === 'manifest' && count === 1) return [...cases];
  const beside: string[][] = [];
  for (const folder of new Set(images.filter(isNumbered).map(dirname)))
    beside.push((await readdir(folder).catch(() => [])).map((name) => join(folder, name)));
  const groups = new Map(
    groupChannels(beside.flat(), count).map((group) => [keyOf(group.image), group.channelFiles]),
  );
  // Files that are listed as cases of their own are not each other's channels.
  for (const same of groupBy(images, keyOf)) if (same.length > 1) groups.delete(keyOf(same[0]));
  return cases.map((entry) => {
    const files = groups.get(keyOf(entry.image));
    return files?.includes(entry.image) ? { ...entry, channelFiles: files } : entry;
  });
}

/** The channel numbers that a file holds, up to one more than are wanted. DICOM gives its volumes no such order. */
async function volumesIn(path: string, wanted: number, options: ReadOptions): Promise<number[]> {
  const numbers = [0];
  const has = (volume: number) => readVolumeInfo(path, { ...options, volume });
  if ((await has(0)).format === 'DICOM') return numbers;
  try {
    while (numbers.length <= wanted && (await has(numbers.length))) numbers.push(numbers.length);
  } catch (error) {
    if (!isTomokitError(error) || error.code !== 'bad-argument') throw error;
  }
  return numbers;
}

/** Reads the channels that `names` lists, or without them one scan. None may be missing, surplus or on another grid. */
export async function readChannels(
  { image, channelFiles: files }: ChannelFiles,
  names: readonly string[] = [''],
  options: ReadOptions,
  takeScan?: TakeScan,
): Promise<Volume[]> {
  const read = async (path: string, how: ReadOptions) =>
    (await takeScan?.(path, how)) ?? readVolume(path, how);
  if (!files && names.length === 1) return [await read(image, options)];
  const numbers = files?.map(numberOf) ?? (await volumesIn(image, names.length, options));
  const takes = `the model takes ${countOf(names.length, 'channel')} (${names.join(', ')})`;
  const missing = names.findIndex((_, i) => !numbers.includes(i));
  const surplus = numbers.findIndex((number, i) => number >= names.length || number === numbers[i - 1]);
  if (missing >= 0) {
    const file = `${files ? stemOf(image) : 'NAME'}_${String(missing).padStart(4, '0')}`;
    const advice = files
      ? `give ${file} too`
      : 'give them as NAME_0000, NAME_0001 and so on, or as one 4D file';
    throw new TomokitError(
      'bad-input',
      `channel ${missing} (${names[missing]}) is missing: ${takes}; ${advice}`,
    );
  }
  if (surplus >= 0) {
    const extra = files ? basename(files[surplus]) : `volume ${surplus}`;
    const advice = files ? '; if it is another scan, name the cases in a manifest' : '';
    throw new TomokitError('bad-input', `${extra} is a channel too many: ${takes}${advice}`);
  }
  const channels: Volume[] = [];
  for (const volume of numbers) {
    const path = files?.[volume] ?? image;
    channels.push(await read(path, files ? options : { ...options, volume }));
    await aboutFile(path, () => assertSameGrid(channels[0], channels[volume]));
  }
  return channels;
}
