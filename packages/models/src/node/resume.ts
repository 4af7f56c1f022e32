import { type FileHandle, open, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { type FetchOptions, download } from './download.js';

// The largest published zip takes 1.2 GB.
const mostBytes = 2 ** 32;

/** Downloads into `path`, after whatever an earlier attempt left there, unless the server's file has changed. */
export async function downloadResumably(url: URL, path: string, options: FetchOptions): Promise<void> {
  const { timeoutSeconds = 30, signal, onProgress } = options;
  const versionPath = `${path}.version`;
  const had = (await stat(path).catch(() => undefined))?.size ?? 0;
  const version = await readFile(versionPath, 'utf8').catch(() => '');
  // Asking for the last byte again keeps the range valid when the file is whole.
  const from = Math.max(0, had - 1);
  const range = from > 0 && { range: `bytes=${from}-`, ...(version && { 'if-range': version }) };
  let file: FileHandle | undefined;

  async function begin(status: number, header: (name: string) => string | null): Promise<number> {
    const resumes = status === 206 && !!header('content-range')?.startsWith(`bytes ${from}-`);
    if (status === 416 || (status === 206 && !resumes)) {
      await rm(path, { force: true });
      throw new Error('the server cannot go on from what came earlier, so the next attempt starts afresh');
    }
    if (status !== 200 && !resumes) return 0;
    file = await open(path, 'a');
    await file.truncate(resumes ? from : 0);
    const tag = header('etag');
    await writeFile(versionPath, (tag?.startsWith('"') ? tag : header('last-modified')) ?? '');
    return resumes ? from : 0;
  }
  const sink = {
    headers: { 'accept-encoding': 'identity', ...range },
    begin,
    write: (piece: Uint8Array) => file?.appendFile(piece),
  };
  await download(url, sink, { mostBytes, timeoutSeconds, signal, onProgress }).finally(() => file?.close());
}
