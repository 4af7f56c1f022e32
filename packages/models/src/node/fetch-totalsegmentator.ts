import { existsSync, statSync } from 'node:fs';
import { mkdir, rm, rmdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { openZip } from '@tomokit/model-file';
import { fileSource } from '@tomokit/model-file/node';
import { findWeights, readNnunet } from '@tomokit/nnunet/node';
import {
  type TotalSegmentatorName,
  type TotalSegmentatorPart,
  totalSegmentatorTasks,
} from '@tomokit/nnunet/published';
import { type TaskOptions, TomokitError, isTomokitError } from '@tomokit/volume';
import { aboutFile, tracked } from '@tomokit/volume/internal';
import {
  fileSystemError,
  lockFolder,
  renameWhenFree,
  writeFileAtomically,
} from '@tomokit/volume/node/internal';
import { cacheFolder } from './by-name.js';
import { type FetchOptions, downloadFailure, parseMirror } from './download.js';
import { downloadResumably } from './resume.js';

const wantedFile =
  /(?:^|\/)(\w[\w-]*\/(?:plans\.json|dataset\.json|fold_(?:\d+|all)\/checkpoint_final\.pth))$/;
const mostUnpackedBytes = 2 ** 33;

/** Extracts only the files that prediction needs, under names that match `wantedFile`. */
async function unpack(zip: string, { folder }: TotalSegmentatorPart, into: string, task: TaskOptions) {
  const entries = await openZip(await fileSource(zip));
  const stray = entries.find(({ name }) => /^(\/|\w:)|(^|\/)\.\.(\/|$)/.test(name));
  if (stray)
    throw new TomokitError(
      'bad-input',
      `the archive names a place outside itself: ${JSON.stringify(stray.name.slice(0, 200))}`,
    );
  const wanted = entries.filter(({ name }) => wantedFile.test(name));
  const other = wanted
    .map(({ name }) => /(?:^|\/)(Dataset\d+_\w+)\//.exec(name)?.[1] ?? folder)
    .find((one) => one !== folder);
  if (other) throw new TomokitError('bad-input', `the archive holds ${other}, and not ${folder}`);
  if (wanted.reduce((sum, { size }) => sum + size, 0) > mostUnpackedBytes)
    throw new TomokitError('too-large', 'the archive unpacks to over 8 GiB');
  await rm(into, { recursive: true, force: true });
  await mkdir(into);
  for await (const [, entry] of tracked(wanted, 'files unpacked', task))
    await writeFileAtomically(join(into, wantedFile.exec(entry.name)![1]), entry.pieces());
  await readNnunet(into).catch((error: unknown) => {
    throw isTomokitError(error)
      ? new TomokitError(error.code, error.message.replace(`${into}: `, ''))
      : error;
  });
}

function addressOf(part: TotalSegmentatorPart, mirror: string | undefined): URL {
  const url = parseMirror(mirror ?? part.url);
  if (!/\.zip$/i.test(url.pathname)) url.pathname = `${url.pathname.replace(/\/$/, '')}/${part.folder}.zip`;
  return url;
}

async function fetchPart(name: string, part: TotalSegmentatorPart, options: FetchOptions): Promise<void> {
  const { file, mirror, signal } = options;
  const url = addressOf(part, mirror);
  const work = join(cacheFolder(), `${part.folder}.partial`);
  const [download, unpacked, target] = [
    join(work, 'download.zip'),
    join(work, 'unpacked'),
    join(cacheFolder(), part.folder),
  ];
  const lock = await lockFolder(work, { signal });
  try {
    // Another process may have fetched it meanwhile.
    if (findWeights(part)) return;
    if (file === undefined) {
      await downloadResumably(url, download, options).catch((cause: Error) => {
        signal?.throwIfAborted();
        if (existsSync(download))
          cause.message += '. What came is kept, and the same command goes on from there';
        throw downloadFailure(name, url, part.url, cause);
      });
    }
    const zip =
      file === undefined
        ? download
        : existsSync(file) && statSync(file).isDirectory()
          ? join(file, `${part.folder}.zip`)
          : file;
    const discard = () =>
      Promise.all([download, `${download}.version`].map((path) => rm(path, { force: true })));
    await aboutFile(file === undefined ? `${part.folder}.zip` : zip, () =>
      unpack(zip, part, unpacked, options),
    ).catch(async (error: unknown) => {
      if (file === undefined && isTomokitError(error) && error.code !== 'file-system') await discard();
      throw error;
    });
    await rm(target, { recursive: true, force: true });
    await renameWhenFree(unpacked, target).catch((cause) =>
      Promise.reject(fileSystemError('write', target, cause)),
    );
    await discard();
  } finally {
    await rm(unpacked, { recursive: true, force: true });
    await lock.release();
    await rmdir(work).catch(() => {});
  }
}

/** Fetches the missing parts. A part's folder appears only once it is complete and can be loaded. */
export async function fetchTotalSegmentator(
  name: TotalSegmentatorName,
  options: FetchOptions,
): Promise<{ path: string; cached: boolean }> {
  const { parts } = totalSegmentatorTasks[name];
  const missing = parts.filter((part) => !findWeights(part));
  // One part's zip, under its published name, stands for that part alone.
  const given = basename(options.file ?? options.mirror ?? '');
  const named = parts.find(({ folder }) => given === `${folder}.zip`);
  for (const part of missing.filter((one) => one === (named ?? one))) await fetchPart(name, part, options);
  const lacking = parts.filter((part) => !findWeights(part)).map(({ url }) => url);
  if (lacking.length > 0)
    throw new TomokitError(
      'bad-input',
      [`${name} still needs these, each with --file:`, ...lacking].join('\n  '),
    );
  return { path: findWeights(parts[0])!, cached: missing.length === 0 };
}
