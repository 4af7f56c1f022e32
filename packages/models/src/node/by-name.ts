import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ModelFile } from '@tomokit/model-file';
import { readModel } from '@tomokit/model-file/node';
import { TomokitError } from '@tomokit/volume';
import envPaths from 'env-paths';
import { publishedModels } from '../published.js';
import { type Starter, starters } from '../starters.js';

/** A row of `listModels`. */
export interface NamedModel extends Pick<Starter, 'task' | 'summary'> {
  readonly name: string;
  readonly status: 'packaged' | 'fetched' | 'not fetched';
  /** Where its file is, or would be once fetched. */
  readonly path: string;
}

export function cachePath(name: string): string {
  const folder = process.env.TOMOKIT_CACHE || envPaths('tomokit', { suffix: '' }).cache;
  return resolve(folder, 'models', `${name}.safetensors`);
}

/** Every model that has a name. */
export function listModels(): NamedModel[] {
  const packaged = Object.entries(starters).map(([name, { task, summary, url }]): NamedModel => {
    return { name, task, summary, status: 'packaged', path: fileURLToPath(url) };
  });
  const published = Object.entries(publishedModels).map(([name, { task, summary }]): NamedModel => {
    const path = cachePath(name);
    return { name, task, summary, status: existsSync(path) ? 'fetched' : 'not fetched', path };
  });
  return [...packaged, ...published];
}

/** The file of a packaged or fetched model. What is no model's name is taken as a path. It never goes online. */
export function modelPath(name: string): string {
  const models = listModels();
  const model = models.find((one) => one.name === name);
  if (!model) {
    // A bare word that names no file is a mistyped name.
    const isWord = typeof name === 'string' && /^[\w-]+$/.test(name);
    if (!isWord || statSync(name, { throwIfNoEntry: false })?.isFile()) return name;
    const names = models.map((one) => one.name).join(', ');
    throw new TomokitError('bad-argument', `no model is named "${name}": choose from ${names}`);
  }
  if (model.status !== 'not fetched') return model.path;
  throw new TomokitError(
    'file-system',
    `${name} has not been fetched: run \`tomokit model fetch ${name}\` once, to keep it as ${model.path}`,
  );
}

/** Reads a packaged or fetched model by its name, or any other by its path. It never goes online. */
export async function loadModel(nameOrPath: string): Promise<ModelFile> {
  return readModel(modelPath(nameOrPath));
}
