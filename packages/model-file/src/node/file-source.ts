import { open, stat } from 'node:fs/promises';
import { TomokitError } from '@tomokit/volume';
import { type Path, fileSystemError, toPath } from '@tomokit/volume/node/internal';
import type { ByteSource } from '../byte-source.js';

/** A file as a source of bytes. It is open only during a read, so there is nothing to close. */
export async function fileSource(location: Path): Promise<ByteSource> {
  const path = toPath(location);
  const explain = (cause: unknown) => Promise.reject(fileSystemError('read', path, cause));
  const stats = await stat(path).catch(explain);
  if (!stats.isFile())
    throw new TomokitError('bad-input', 'this is a folder or a device, not a file', { file: path });

  async function read(start: number, end: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(end - start);
    const file = await open(path);
    try {
      for (let done = 0; done < bytes.length;) {
        const { bytesRead } = await file.read(
          bytes,
          done,
          Math.min(2 ** 30, bytes.length - done),
          start + done,
        );
        if (bytesRead === 0) throw new TomokitError('bad-input', 'it changed while in use', { file: path });
        done += bytesRead;
      }
      return bytes;
    } finally {
      await file.close();
    }
  }
  return { size: stats.size, read: (start, end) => read(start, end).catch(explain) };
}
