import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { TotalSegmentatorPart } from '../totalsegmentator/tasks.js';

/** Where TotalSegmentator's weights are looked for, in turn. The last is tomokit's cache. */
export function weightsFolders(): string[] {
  const { TOTALSEG_WEIGHTS_PATH, TOTALSEG_HOME_DIR, TOMOKIT_CACHE } = process.env;
  return [
    ...(TOTALSEG_WEIGHTS_PATH ? [resolve(TOTALSEG_WEIGHTS_PATH)] : []),
    resolve(TOTALSEG_HOME_DIR || join(homedir(), '.totalsegmentator'), 'nnunet', 'results'),
    resolve(TOMOKIT_CACHE || envPaths('tomokit', { suffix: '' }).cache, 'models'),
  ];
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The folder of a part's weights, if one of `weightsFolders` holds it. */
export function findWeights({ folder }: TotalSegmentatorPart): string | undefined {
  // An interrupted unzip may have left plans.json without any checkpoint.
  const isWhole = (path: string) =>
    existsSync(join(path, 'plans.json')) &&
    namesIn(path).some((fold) => namesIn(join(path, fold)).some((name) => name.endsWith('.pth')));
  return weightsFolders()
    .map((root) => join(root, folder))
    .find((path) => ['.', ...namesIn(path)].some((name) => isWhole(join(path, name))));
}
