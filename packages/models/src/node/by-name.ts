import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ModelFile } from '@tomokit/model-file';
import { readModel } from '@tomokit/model-file/node';
import {
  type TotalSegmentatorOptions,
  findWeights,
  readNnunet,
  readTotalSegmentator,
  weightsFolders,
} from '@tomokit/nnunet/node';
import { isTotalSegmentatorName, totalSegmentatorTasks } from '@tomokit/nnunet/published';
import { TomokitError } from '@tomokit/volume';
import { publishedModels } from '../published.js';
import { type Starter, starters } from '../starters.js';

/** A row of `listModels`. */
export interface NamedModel extends Pick<Starter, 'task' | 'summary'> {
  readonly name: string;
  readonly status: 'packaged' | 'fetched' | 'not fetched';
  /** Where its file or first folder is, or would be once fetched. */
  readonly path: string;
}

export const cacheFolder = (): string => weightsFolders().at(-1)!;
export const cachePath = (name: string): string => join(cacheFolder(), `${name}.safetensors`);

/** Lists the models that can be loaded by name, with whether each is on this machine. */
export function listModels(): NamedModel[] {
  const packaged = Object.entries(starters).map(([name, { task, summary, url }]): NamedModel => {
    return { name, task, summary, status: 'packaged', path: fileURLToPath(url) };
  });
  const published = Object.entries(publishedModels).map(([name, { task, summary }]): NamedModel => {
    const path = cachePath(name);
    return { name, task, summary, status: existsSync(path) ? 'fetched' : 'not fetched', path };
  });
  const ofTotalSegmentator = Object.entries(totalSegmentatorTasks).map(
    ([name, { channel, summary, parts }]): NamedModel => {
      const status = parts.every(findWeights) ? 'fetched' : 'not fetched';
      const path = findWeights(parts[0]) ?? join(cacheFolder(), parts[0].folder);
      return { name, task: channel === 'TOF' ? 'aneurysm' : 'organs', summary, status, path };
    },
  );
  return [...packaged, ...published, ...ofTotalSegmentator];
}

/** The path of a packaged or fetched model. Anything else is taken as a path. It never goes online. */
export function modelPath(name: string): string {
  const models = listModels();
  const model = models.find((one) => one.name === name);
  if (!model) {
    // A bare word that names no file or folder is a mistyped name.
    const isWord = typeof name === 'string' && /^[\w-]+$/.test(name);
    if (!isWord || existsSync(name)) return name;
    const names = models.map((one) => one.name).join(', ');
    throw new TomokitError('bad-argument', `no model is named "${name}": choose from ${names}`);
  }
  if (model.status !== 'not fetched') return model.path;
  throw new TomokitError(
    'file-system',
    `${name} has not been fetched: run \`tomokit model fetch ${name}\` once, to keep it as ${model.path}`,
  );
}

/**
 * Reads a packaged or fetched model by its name, or any other by its path, which may be an nnU-Net folder or
 * zip. `options` apply to nnU-Net and TotalSegmentator models. It never goes online.
 */
export async function loadModel(
  nameOrPath: string,
  options: TotalSegmentatorOptions = {},
): Promise<ModelFile> {
  if (isTotalSegmentatorName(nameOrPath)) return readTotalSegmentator(nameOrPath, options);
  const path = modelPath(nameOrPath);
  const isNnunet =
    typeof path === 'string' && (/\.zip$/i.test(path) || (existsSync(path) && statSync(path).isDirectory()));
  return isNnunet ? readNnunet(path, options) : readModel(path);
}
