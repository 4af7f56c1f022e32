import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { encodeModel } from '@tomokit/model-file';
import { type TaskOptions, TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { fileSystemError, writeFileAtomically } from '@tomokit/volume/node/internal';
import { type PublishedModel, type PublishedName, publishedModels } from '../published.js';
import { starters } from '../starters.js';
import { cachePath, loadModel } from './by-name.js';
import { download } from './download.js';

/** The options of `fetchModel`. */
export interface FetchOptions extends TaskOptions {
  /** The URL of a copy of the checkpoint, to download in place of the published one. */
  readonly mirror?: string;
  /** The path of a copy of the checkpoint. Nothing is then downloaded. */
  readonly file?: string;
  /** The longest silence of a download. Default 30. */
  readonly timeoutSeconds?: number;
}

// SCONet's weights with their optimiser's state take 15 MB.
const mostBytes = 2 ** 27;

const gitBlobOf = (bytes: Uint8Array): string =>
  createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');

function publishedModel(name: string): PublishedModel {
  if (Object.hasOwn(publishedModels, name)) return publishedModels[name as PublishedName];
  const problem = Object.hasOwn(starters, name) ? 'is packaged, and needs no fetching' : 'cannot be fetched';
  const names = Object.keys(publishedModels).join(', ');
  throw new TomokitError('bad-argument', `"${name}" ${problem}: choose from ${names}`);
}

function parseMirror(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new TomokitError('bad-argument', 'a mirror is an http or https URL, with no user name or password');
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
    return checkHash(await download(url, { mostBytes, timeoutSeconds, signal, onProgress }), published);
  } catch (cause) {
    signal?.throwIfAborted();
    const lines = [
      `cannot fetch ${name} from ${url.host}: ${(cause as Error).message}`,
      'Behind a proxy, set HTTPS_PROXY; if it inspects TLS, set NODE_EXTRA_CA_CERTS to its certificate too.',
      'Offline, download this on another machine:',
      `  ${published.url}`,
      `then copy it here, and run: tomokit model fetch ${name} --file model_best.pt`,
    ];
    throw new TomokitError('bad-input', lines.join('\n  '), { cause });
  }
}

/**
 * Downloads a published checkpoint, checks its hash, and keeps it as a model file in the user's cache, or under
 * `TOMOKIT_CACHE`. If a sound file is there already, nothing is downloaded, and `cached` is true.
 */
export async function fetchModel(
  name: string,
  options: FetchOptions = {},
): Promise<{ path: string; cached: boolean }> {
  options.signal?.throwIfAborted();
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
