import { randomUUID } from 'node:crypto';
import { mkdir, open, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { TomokitError, isTomokitError } from '@tomokit/volume';
import { aboutFile, wrongArgument } from '@tomokit/volume/internal';
import stubborn from 'stubborn-fs';
import { type ModelFile, decodeModel, encodeModel } from '../model.js';
import { checkSafetensorsStart } from '../safetensors.js';

const mostWeightsBytes = 2 ** 29;

/** Runs `work`, and names the file in whatever it throws. */
async function onFile<T>(action: 'read' | 'write', path: string, work: () => Promise<T>): Promise<T> {
  if (typeof path !== 'string') throw wrongArgument(path, 'the path', 'a string');
  return aboutFile(path, () =>
    work().catch((cause: NodeJS.ErrnoException) => {
      if (isTomokitError(cause)) throw cause;
      const reason = getSystemErrorMap()
        .get(cause.errno ?? 0)?.[1]
        .replace('directory', 'folder');
      throw new TomokitError('file-system', `cannot ${action} it: ${reason ?? cause.message}`, { cause });
    }),
  );
}

/** The bytes of a model or checkpoint. A file of another kind or of an absurd size is refused unread. */
export function readWeightsFile(path: string, checkStart: (start: Uint8Array) => void): Promise<Uint8Array> {
  return onFile('read', path, async () => {
    const stats = await stat(path);
    if (!stats.isFile()) throw new TomokitError('bad-input', 'this is a folder or a device, not a file');
    const file = await open(path);
    const { buffer, bytesRead } = await file.read({ length: 16 }).finally(() => file.close());
    checkStart((buffer as Uint8Array).subarray(0, bytesRead));
    if (stats.size > mostWeightsBytes) {
      throw new TomokitError('too-large', 'this is past the limit of 512 MiB for a model or checkpoint');
    }
    const bytes = await readFile(path);
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  });
}

/** Reads a model file of up to 512 MiB, and checks it as `decodeModel` does. */
export async function readModel(path: string): Promise<ModelFile> {
  const bytes = await readWeightsFile(path, checkSafetensorsStart);
  return aboutFile(path, () => decodeModel(bytes));
}

/** Writes a model file, and any missing folder. A failure or a crash leaves an earlier file as it was. */
export function writeModel(path: string, model: ModelFile): Promise<void> {
  return onFile('write', path, async () => {
    const bytes = encodeModel(model);
    const earlier = await stat(path).catch(() => undefined);
    if (earlier?.isFile() === false) {
      throw new TomokitError('file-system', 'cannot write it: it is a folder or a device');
    }
    await mkdir(dirname(path), { recursive: true });
    const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
    try {
      await writeFile(temporary, bytes, { mode: earlier?.mode, flush: true });
      // Windows renames nothing that another program has open.
      await stubborn.retry.rename({ timeout: 10_000 })(temporary, path);
    } finally {
      await rm(temporary, { force: true });
    }
  });
}
