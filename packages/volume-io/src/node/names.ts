import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { isVolumePath, volumeExtension } from '../volume-names.js';

const otherExtension = /\.(img(\.gz)?|dcm|ima|gz)$/i;

/** A scan's name without its folder and format: `scans/sub-01.v2.nii.gz` gives `sub-01.v2`. */
export function caseName(path: string): string {
  const file = basename(path);
  const name = file.replace(isVolumePath(file) ? volumeExtension : otherExtension, '');
  // A name of dots alone would lead out of a results folder.
  return /^\.*$/.test(name) ? file : name;
}

export const isSeriesList = (path: string): boolean => /\.series$/i.test(path);

/** A hashed name such as `case-3fa85f6457b2`. Pass UIDs: a name or record number could be guessed. */
export function pseudonym(kind: string, ...keys: string[]): string {
  return `${kind}-${createHash('sha256').update(keys.join('\n')).digest('hex').slice(0, 12)}`;
}

export const isPseudonym = (name: string): boolean => /^case-[\da-f]{12}(-\d+)?$/.test(name);
