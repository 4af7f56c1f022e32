import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { ByteSource } from '@tomokit/model-file';
import { fileSource } from '@tomokit/model-file/node';
import { TomokitError } from '@tomokit/volume';
import { aboutFile, checkOptions } from '@tomokit/volume/internal';
import { type Path, fileSystemError, toPath } from '@tomokit/volume/node/internal';
import { type Files, filesOfZip } from '../folder/files.js';
import type { OpenOptions } from '../folder/open.js';
import type { NnunetModel } from '../model.js';
import type { TotalSegmentatorOptions } from '../totalsegmentator/open.js';
import {
  type TotalSegmentatorName,
  isTotalSegmentatorName,
  totalSegmentatorTasks,
} from '../totalsegmentator/tasks.js';
import { findWeights } from './weights-folders.js';

const wantedFile = /^(plans\.(json|pkl)|dataset\.json|postprocessing\.pkl|.*\.pth)$/;
/** From nnUNet_results, through a data set and a configuration, to a fold. */
const mostLevels = 3;

/** The files that can belong to a model, in `names` of `root` and below. It follows links. */
async function listFiles(root: string, names?: string[]): Promise<Files> {
  const files = new Map<string, ByteSource>();
  async function visit(path: string, level: number): Promise<void> {
    const stats = await stat(join(root, path)).catch(() => undefined);
    if (stats?.isFile() && wantedFile.test(basename(path)))
      files.set(path, await fileSource(join(root, path)));
    if (!stats?.isDirectory() || level > mostLevels || basename(path) === 'validation') return;
    for (const name of await readdir(join(root, path)).catch(() => []))
      await visit(`${path}/${name}`, level + 1);
  }
  for (const name of names ?? (await readdir(root))) await visit(name, 1);
  return files;
}

async function read(path: string, options: OpenOptions): Promise<NnunetModel> {
  // Loaded now, so that finding weights needs no tensor library.
  const { openFolder, openNnunet } = await import('../folder/open.js');
  if (!(await stat(path)).isDirectory()) return openNnunet(await filesOfZip(await fileSource(path)), options);
  if (!existsSync(join(path, 'plans.json'))) return openNnunet(await listFiles(path), options);
  const { configuration } = options;
  if (configuration !== undefined && !`__${basename(resolve(path))}`.endsWith(`__${configuration}`))
    throw new TomokitError(
      'bad-argument',
      `this is one configuration's folder: to choose ${configuration}, give the folder above`,
    );
  const [parent, own] = [dirname(resolve(path)), basename(resolve(path))];
  // A cascade's first stage lies beside it.
  const beside = (await readdir(parent).catch(() => [])).filter(
    (name) => /.__.+__./.test(name) && name !== own,
  );
  return openFolder(await listFiles(parent, [own, ...beside]), `${own}/`, options);
}

/** As `openNnunet`, for the path of a results folder, of a folder above it, or of a zip. */
export async function readNnunet(location: Path, options: OpenOptions = {}): Promise<NnunetModel> {
  const path = toPath(location);
  checkOptions(options, '{ folds: [0] }');
  return aboutFile(path, () =>
    read(path, options).catch((cause) => Promise.reject(fileSystemError('read', path, cause))),
  );
}

/** Opens one of TotalSegmentator's models from the weights on this machine. It never goes online. */
export async function readTotalSegmentator(
  name: TotalSegmentatorName,
  options: TotalSegmentatorOptions = {},
): Promise<NnunetModel> {
  checkOptions(options, "{ structures: ['liver'] }");
  if (!isTotalSegmentatorName(name)) {
    const names = Object.keys(totalSegmentatorTasks).join(', ');
    throw new TomokitError('bad-argument', `no model is named "${String(name)}": choose from ${names}`);
  }
  const { openTotalSegmentator } = await import('../totalsegmentator/open.js');
  return openTotalSegmentator(
    name,
    async (part) => {
      const path = findWeights(part);
      return path ? { path, files: await listFiles(path) } : undefined;
    },
    options,
  );
}
