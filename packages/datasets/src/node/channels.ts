// A case's channels: files named as nnU-Net names them, files that a data set lists, or the volumes of one 4D file.
import { basename } from 'node:path';
import { type Finding, TomokitError, type Volume, assertSameGrid, isTomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import {
  type ReadOptions,
  caseName,
  isVolumePath,
  readVolume,
  readVolumeInfo,
} from '@tomokit/volume-io/node';
import { aboutScan, shownPath } from '@tomokit/volume-io/node/internal';
import { matchChannels } from '../channels.js';
import type { Case } from '../dataset.js';
import { isImageColumn } from '../manifest.js';
import { ifPresent } from './folders.js';

const ending = /_(\d{4})$/;
/** The 1 of `NAME_0001`, or NaN. */
export const channelNumberOf = (path: string): number =>
  Number(isVolumePath(path) ? ending.exec(caseName(path))?.[1] : NaN);
export const channelStemOf = (path: string): string => caseName(path).replace(ending, '');

/** The file of another channel of `NAME_0000`. */
export const channelFileOf = (path: string, number: number): string =>
  path.replace(/_\d{4}(?=\.[a-z.]+$)/i, `_${String(number).padStart(4, '0')}`);

/** Warns of a channel that a manifest leaves out: a `NAME_0001` file, or a DICOM folder beside `image`. */
export async function unlistedChannels(
  cases: readonly Case[],
  exists: (path: string) => boolean,
): Promise<Finding[]> {
  for (const [column, cell] of cases.flatMap(({ columns = {} }) => Object.entries(columns))) {
    if (!isImageColumn(column) || !cell || !exists(cell)) continue;
    const message = `the column ${column} is not used; if it is a channel, name the column "image" after its own, as in image_t1`;
    return [warning('unlisted-channel', message)];
  }
  const listed = new Set(cases.map(({ image }) => image));
  for (const { image, channelFiles } of cases) {
    if (channelFiles || channelNumberOf(image) !== 0) continue;
    const next = channelFileOf(image, 1);
    if (listed.has(next) || !(await ifPresent(next).catch(() => undefined))) continue;
    const message = `${basename(next)} is not listed, so only its case's first channel is used; to use them all, give the manifest a column for each, such as image_t1 and image_pet`;
    return [warning('unlisted-channel', message)];
  }
  return [];
}

/** The indices of a 4D file's volumes, up to one more than `wanted`. A DICOM series counts as one channel. */
export async function volumesIn(path: string, wanted: number, options: ReadOptions): Promise<number[]> {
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

type ChannelFiles = Pick<Case, 'image' | 'channelFiles' | 'channelNames' | 'prefer' | 'volume'>;
type ChannelOptions = ReadOptions & { readonly names?: readonly string[] };

/**
 * Reads a case's channels in the order of `names` (default: the case's own). A channel that is missing,
 * surplus or on another grid is an error. Channels are matched by name; other names are refused, unless the
 * files are numbered and no matching name is at another position.
 */
export async function loadChannels(entry: ChannelFiles, options: ChannelOptions = {}): Promise<Volume[]> {
  return (await loadInOrder(entry, options)).channels;
}

/** As `loadChannels`. `order` has each one's index among the case's own, and `main` is the one in `image`. */
export async function loadInOrder(
  entry: ChannelFiles,
  options: ChannelOptions & { readonly read?: (path: string, options: ReadOptions) => Promise<Volume> } = {},
): Promise<{ channels: Volume[]; order: readonly number[]; main: number }> {
  const { image, channelFiles: files, channelNames: own = [], prefer } = entry;
  const { names = entry.channelNames ?? ['image'], read = readVolume, ...reading } = { prefer, ...options };
  if (!files && names.length === 1) return { channels: [await read(image, reading)], order: [0], main: 0 };
  const numbers =
    files?.map((file, i) => (files.length === own.length ? i : channelNumberOf(file))) ??
    (await volumesIn(image, names.length, reading));
  const takes = `the model takes ${names.length} channel${names.length === 1 ? '' : 's'} (${names.join(', ')})`;
  const missing = names.findIndex((_, i) => !numbers.includes(i));
  const surplus = numbers.findIndex((number, i) => number >= names.length || number === numbers[i - 1]);
  if (missing >= 0) {
    const file = `${files ? channelStemOf(image) : 'NAME'}_${String(missing).padStart(4, '0')}`;
    const advice = files
      ? `give ${channelNumberOf(image) >= 0 ? file : 'it'} too`
      : 'give them as NAME_0000, NAME_0001 and so on, or as one 4D file';
    throw new TomokitError(
      'bad-input',
      `channel ${missing} (${names[missing]}) is missing: ${takes}; ${advice}`,
    );
  }
  if (surplus >= 0) {
    const extra = files ? basename(await shownPath(files[surplus], reading)) : `volume ${surplus}`;
    const advice = files ? '; if it is another scan, name the cases in a manifest' : '';
    throw new TomokitError('bad-input', `${extra} is a channel too many: ${takes}${advice}`);
  }
  const isNumbered = files?.every((file, i) => channelNumberOf(file) === i) ?? true;
  const order = own.length === names.length ? matchChannels(own, names, isNumbered) : numbers;
  const channels: Volume[] = [];
  for (const volume of order) {
    const path = files?.[volume] ?? image;
    channels.push(await read(path, files ? reading : { ...reading, volume }));
    await aboutScan(path, () => assertSameGrid(channels[0], channels.at(-1)!), reading);
  }
  return { channels, order, main: Math.max(0, order.indexOf(files?.indexOf(image) ?? entry.volume ?? 0)) };
}
