import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { encodeModel } from '@tomokit/model-file';
import { isTotalSegmentatorName, totalSegmentatorTasks } from '@tomokit/nnunet/published';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { fileSystemError, writeFileAtomically } from '@tomokit/volume/node/internal';
import { type PublishedModel, type PublishedName, publishedModels } from '../published.js';
import { starters } from '../starters.js';
import { cachePath, loadModel } from './by-name.js';
import { type FetchOptions, download, downloadFailure, parseMirror } from './download.js';
import { fetchTotalSegmentator } from './fetch-totalsegmentator.js';

// SCONet's weights with their optimiser's state take 15 MB.
const mostBytes = 2 ** 27;

const gitBlobOf = (bytes: Uint8Array): string =>
  createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');

function publishedModel(name: string): PublishedModel {
  if (Object.hasOwn(publishedModels, name)) return publishedModels[name as PublishedName];
  const problem = Object.hasOwn(starters, name) ? 'is packaged, and needs no fetching' : 'cannot be fetched';
  const names = Object.keys({ ...publishedModels, ...totalSegmentatorTasks }).join(', ');
  throw new TomokitError('bad-argument', `"${name}" ${problem}: choose from ${names}`);
}

function checkHash(bytes: Uint8Array, { gitBlob }: PublishedModel): Uint8Array {
  const found = gitBlobOf(bytes);
  if (found === gitBlob) return bytes;
  throw new TomokitError(
    'bad-input',
    `this is not the published checkpoint: its ${bytes.length} bytes have the git blob hash ${found}, not ${gitBlob}`,
  );
}

function readCopy(file: string, published: PublishedModel): Promise<Uint8Array> {
  return aboutFile(file, async () => {
    const stats = await stat(file).catch((error: unknown) => {
      throw fileSystemError('read', file, error);
    });
    if (stats.isFile() && stats.size <= mostBytes) return checkHash(await readBytes(file), published);
    throw new TomokitError('bad-input', `this is not a file of at most ${mostBytes / 2 ** 20} MiB`);
  });
}

async function downloadCopy(name: string, published: PublishedModel, options: FetchOptions) {
  const { mirror = published.url, timeoutSeconds = 30, signal, onProgress } = options;
  const url = parseMirror(mirror);
  try {
    const pieces: Uint8Array[] = [];
    await download(
      url,
      { write: (piece) => pieces.push(piece) },
      { mostBytes, timeoutSeconds, signal, onProgress },
    );
    return checkHash(Buffer.concat(pieces), published);
  } catch (cause) {
    signal?.throwIfAborted();
    throw downloadFailure(name, url, published.url, cause);
  }
}

/**
 * Downloads published weights, checks them, and keeps them in the user's cache, or under `TOMOKIT_CACHE`. If they
 * are on this machine already, nothing is downloaded, and `cached` is true.
 */
export async function fetchModel(
  name: string,
  options: FetchOptions = {},
): Promise<{ path: string; cached: boolean }> {
  options.signal?.throwIfAborted();
  if (isTotalSegmentatorName(name)) return fetchTotalSegmentator(name, options);
  const published = publishedModel(name);
  const { gitBlob, gridSize, url } = published;
  const [path, { file }] = [cachePath(name), options];
  const earlier = file === undefined ? await loadModel(name).catch(() => undefined) : undefined;
  const earlierCard: { gitBlob?: unknown } = earlier?.metadata.card ?? {};
  if (earlierCard.gitBlob === gitBlob) return { path, cached: true };

  const bytes = await (file === undefined
    ? downloadCopy(name, published, options)
    : readCopy(file, published));
  const { importSconetCheckpoint } = await import('@tomokit/organ-segmentation');
  const { metadata, weights } = await aboutFile(name, () => importSconetCheckpoint(bytes, { gridSize }));
  const card = { ...metadata.card, name, ...published.card, url, gitBlob };
  const model = encodeModel({ metadata: { ...metadata, card }, weights });
  await writeFileAtomically(path, model).catch((cause: Error) => {
    throw new TomokitError('file-system', `${cause.message}. TOMOKIT_CACHE moves the cache`, { cause });
  });
  return { path, cached: false };
}
