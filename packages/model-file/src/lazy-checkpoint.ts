import { TomokitError } from '@tomokit/volume';
import type { ByteSource } from './byte-source.js';
import { crc32 } from './checksum.js';
import { type Dtype, type StoredTensor, elementCount } from './dtypes.js';
import { damagedCheckpoint } from './pickle.js';
import { checkByteOrder, checkCheckpointStart, findFolder, interpretCheckpoint } from './pytorch.js';
import { type StridedView, copyView, isContiguous } from './strided-view.js';
import { type ZipEntry, openZip } from './zip.js';

/** A tensor that is still in its file. */
export interface LazyTensor {
  readonly shape: number[];
}

/** A checkpoint whose tensors are read when they are asked for. */
export interface OpenCheckpoint {
  /** As `readPytorchCheckpoint` gives it, but each tensor is a `LazyTensor`. */
  readonly content: unknown;
  /** A checksum of these tensors, from the CRCs in the zip directory. Data is read only if those are 0. */
  readonly checksum: (tensors: readonly LazyTensor[]) => Promise<number>;
  /** Reads these tensors of `content` in one pass, and checks them against their checksums. */
  readonly read: (tensors: readonly LazyTensor[]) => Promise<StoredTensor[]>;
}

interface Place {
  readonly entry: ZipEntry;
  readonly dtype: Dtype;
  readonly view: StridedView;
}

const mostPickleBytes = 2 ** 28;

async function readEntry(entry: ZipEntry): Promise<Uint8Array> {
  const bytes = await entry.read(0, entry.size);
  // torch.save can be told to leave the checksums at 0.
  if (entry.crc32 === 0 || crc32(bytes) === entry.crc32) return bytes;
  throw damagedCheckpoint('its data does not match its checksum; copy or download it again');
}

/**
 * Opens what `torch.save` wrote, of any size, and reads no tensor yet. Nothing in the file is run.
 * `omit` names keys to leave out of `content`, such as that of a long training log.
 */
export async function openPytorchCheckpoint(
  source: ByteSource,
  { omit }: { readonly omit?: readonly string[] } = {},
): Promise<OpenCheckpoint> {
  checkCheckpointStart(await source.read(0, Math.min(16, source.size)));
  const entries = new Map((await openZip(source)).map((entry) => [entry.name, entry]));
  const folder = findFolder([...entries.keys()]);
  const [pickle, byteOrder] = ['data.pkl', 'byteorder'].map((name) => entries.get(folder + name));
  if (pickle!.size > mostPickleBytes)
    throw new TomokitError('too-large', 'the checkpoint holds over 256 MiB besides its tensors');
  const places = new WeakMap<LazyTensor, Place>();
  const content = interpretCheckpoint(
    await readEntry(pickle!),
    {
      bytesOf: (key) => entries.get(`${folder}data/${key}`)?.size,
      tensor({ key, dtype }, view) {
        const tensor = { shape: view.shape };
        places.set(tensor, { entry: entries.get(`${folder}data/${key}`)!, dtype, view });
        return tensor;
      },
    },
    omit,
  );
  checkByteOrder(await byteOrder?.read(0, Math.min(3, byteOrder.size)));
  function placeOf(tensor: LazyTensor): Place {
    if (places.has(tensor)) return places.get(tensor)!;
    throw damagedCheckpoint('it has something else where a tensor belongs');
  }

  return {
    content,
    async checksum(tensors) {
      const sums = [];
      for (const { entry, view } of tensors.map(placeOf))
        sums.push(entry.crc32 || crc32(await readEntry(entry)) | 0, view);
      return crc32(new TextEncoder().encode(JSON.stringify(sums)));
    },
    async read(tensors) {
      const wanted = tensors.map(placeOf);
      const bytes = wanted.reduce((sum, { view, dtype }) => sum + elementCount(view.shape) * dtype.bytes, 0);
      if (bytes > 4 * source.size)
        throw new TomokitError('too-large', 'the checkpoint describes far more data than its file holds');
      const result: StoredTensor[] = [];
      for (const entry of entries.values()) {
        const inside = wanted.flatMap((place, index) => (place.entry === entry ? index : []));
        if (inside.length === 0) continue;
        const stored = await readEntry(entry);
        const own = stored.buffer.byteLength === stored.length ? stored : new Uint8Array(stored);
        const values = wanted[inside[0]].dtype.read(own.buffer as ArrayBuffer);
        for (const index of inside) {
          const { view } = wanted[index];
          const isWhole = isContiguous(view) && elementCount(view.shape) === values.length;
          result[index] = { shape: view.shape, data: isWhole ? values : copyView(values, view) };
        }
      }
      return result;
    },
  };
}
