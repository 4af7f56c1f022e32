import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { fileSystemError } from '@tomokit/volume/node/internal';

/** As `resolve`, but also tries the name's NFD and NFC forms, since macOS may store é decomposed. */
export function resolveAsStored(folder: string, name: string): string {
  const paths = [...new Set([name, name.normalize('NFD'), name.normalize()])].map((one) =>
    resolve(folder, one),
  );
  return (paths.length > 1 && paths.find((path) => existsSync(path))) || paths[0];
}

/** A whole file, of up to 2 GiB. */
export async function readBytes(path: string): Promise<Uint8Array<ArrayBuffer>> {
  try {
    const { buffer, byteOffset, length } = await readFile(path);
    return new Uint8Array(buffer, byteOffset, length);
  } catch (error) {
    throw fileSystemError('read', path, error);
  }
}

const mostTextBytes = 2 ** 24;

/** A whole file, of up to 16 MiB, without its byte order mark: UTF-8, or the UTF-16 that PowerShell's `>` writes. */
export async function readText(path: string): Promise<string> {
  try {
    const found = await stat(path);
    // A device may never end, and a pipe never start.
    if (!found.isFile() && !found.isDirectory()) {
      throw new TomokitError('bad-input', 'this is a pipe or a device, not a file', { file: path });
    }
    if (found.size > mostTextBytes) {
      throw new TomokitError('too-large', 'this is past the limit of 16 MiB for a text file', { file: path });
    }
    const bytes = await readBytes(path);
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8', {
      fatal: true,
    }).decode(bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
      const message = 'this is not UTF-8 text: save it as UTF-8, which Excel calls "CSV UTF-8"';
      throw new TomokitError('bad-input', message, { file: path, cause: error });
    }
    throw fileSystemError('read', path, error);
  }
}
