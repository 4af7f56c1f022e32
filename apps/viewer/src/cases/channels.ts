import { TomokitError } from '@tomokit/volume';
import type { CaseSource, ListedChannels } from './source.js';

const numbered = /_(\d{4})(\.[a-z]+(?:\.gz)?)?$/i;
export const numberOf = (path: string): number => Number(numbered.exec(path)?.[1]);
const isBeside = (a: string, b: string): boolean => a.replace(numbered, '') === b.replace(numbered, '');

/** Finds the files of each channel of the scan `own` (NAME_0000, NAME_0001, …) among the listed cases. */
export async function channelFiles(
  own: File[],
  listed: readonly CaseSource[],
  names: readonly string[],
): Promise<File[][]> {
  const stem = own[0].name.split('/').at(-1)!.replace(numbered, '');
  const found: File[][] = [];
  for (const source of listed.filter(({ name }) => numbered.test(name) && name.includes(stem))) {
    const { files } = await source.open();
    if (numbered.test(own[0].name) && isBeside(files[0].name, own[0].name))
      found[numberOf(files[0].name)] = files;
  }
  if (names.length === 1 && !found[0]) return [own];
  if (found.length === names.length && names.every((_, i) => found[i])) return found;
  const wanted = names.map((name, i) => `NAME_${String(i).padStart(4, '0')} (${name})`).join(', ');
  throw new TomokitError('bad-input', `the model takes exactly these files of one folder: ${wanted}`);
}

/** The several channels of one case. */
export interface Channels {
  readonly names: readonly string[];
  /** The index of the channel that the case opens with. */
  readonly main: number;
  readonly isNumbered: boolean;
  readonly is4d?: boolean;
  /** A channel's files, and its volume in them. */
  sourceOf(i: number): Promise<[files: File[], volume?: number]>;
}

/** The channels that the data set lists, or the `volumes` of a 4D file. Undefined for a single channel. */
export function channelsOf(own: File[], volumes: number, listed?: ListedChannels): Channels | undefined {
  const { names = [], apart } = listed ?? {};
  if (apart) return { ...apart, names, sourceOf: async (i) => [await apart.filesOf(i)] };
  if (volumes === 1) return undefined;
  return {
    names: names.length === volumes ? names : Array.from({ length: volumes }, (_, i) => `channel ${i}`),
    ...{ main: 0, isNumbered: true, is4d: true, sourceOf: (i) => Promise.resolve([own, i]) },
  };
}
