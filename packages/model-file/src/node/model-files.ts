import { open, readFile, stat } from 'node:fs/promises';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { type Path, fileSystemError, toPath, writeFileAtomically } from '@tomokit/volume/node/internal';
import { type ModelFile, decodeModel, encodeModel } from '../model.js';
import { checkSafetensorsStart } from '../safetensors.js';

const mostWeightsBytes = 2 ** 31 - 1;

/** The bytes of a model or checkpoint. A file of another kind or of an absurd size is refused unread. */
export function readWeightsFile(path: string, checkStart: (start: Uint8Array) => void): Promise<Uint8Array> {
  async function read(): Promise<Uint8Array> {
    const stats = await stat(path);
    if (!stats.isFile()) throw new TomokitError('bad-input', 'this is a folder or a device, not a file');
    const file = await open(path);
    const { buffer, bytesRead } = await file.read({ length: 16 }).finally(() => file.close());
    checkStart((buffer as Uint8Array).subarray(0, bytesRead));
    if (stats.size > mostWeightsBytes) {
      throw new TomokitError('too-large', 'this is past the limit of 2 GiB for a model or checkpoint');
    }
    const bytes = await readFile(path);
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  }
  return aboutFile(path, () => read().catch((cause) => Promise.reject(fileSystemError('read', path, cause))));
}

/** Reads a model file of up to 2 GiB, and checks it as `decodeModel` does. */
export async function readModel(location: Path): Promise<ModelFile> {
  const path = toPath(location);
  const bytes = await readWeightsFile(path, checkSafetensorsStart);
  return aboutFile(path, () => decodeModel(bytes));
}

/** Writes a model file, and any missing folder. A failure or a crash leaves an earlier file as it was. */
export async function writeModel(location: Path, model: ModelFile): Promise<void> {
  const path = toPath(location, 'the path, which comes first,');
  await writeFileAtomically(path, await aboutFile(path, () => encodeModel(model)));
}
