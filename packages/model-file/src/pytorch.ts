import { TomokitError, isTomokitError } from '@tomokit/volume';
import { unzipSync } from 'fflate';
import { checkBytes } from './arguments.js';
import {
  type Dtype,
  type StoredTensor,
  type TensorData,
  dtypes,
  elementCount,
  readValues,
} from './dtypes.js';
import { PythonName, damagedCheckpoint, emptyDict, readPickle } from './pickle.js';
import { type StridedView, copyView, parseView } from './strided-view.js';

const storageTypes = new Map<string, Dtype>([
  ['torch.DoubleStorage', dtypes.F64],
  ['torch.FloatStorage', dtypes.F32],
  ['torch.HalfStorage', dtypes.F16],
  ['torch.BFloat16Storage', dtypes.BF16],
  ['torch.LongStorage', dtypes.I64],
  ['torch.IntStorage', dtypes.I32],
  ['torch.ShortStorage', dtypes.I16],
  ['torch.CharStorage', dtypes.I8],
  ['torch.ByteStorage', dtypes.U8],
  ['torch.BoolStorage', dtypes.BOOL],
]);

/** By NumPy's codes: a kind and a size in bytes. */
const numpyTypes = new Map<unknown, Dtype>(
  Object.entries(dtypes)
    .filter(([name]) => name !== 'BF16')
    .map(([name, dtype]) => [name[0].toLowerCase() + dtype.bytes, dtype]),
);

/** The limit on compressed input, which can inflate a thousandfold whatever size an entry claims. */
const mostCompressedBytes = 2 ** 18;

type Spend = (bytes: number) => void;

/** Compression and shared storages let a small file describe much data; this keeps the work in proportion. */
function createBudget(fileBytes: number): Spend {
  let left = 4 * fileBytes + 64 * 2 ** 20;
  return (bytes) => {
    left -= bytes;
    if (left >= 0) return;
    throw new TomokitError(
      'too-large',
      'the checkpoint describes over 4 times more data than its file holds',
    );
  };
}

/** Throws unless a file's first 16 bytes can be those of a checkpoint that is read. */
export function checkCheckpointStart(bytes: Uint8Array): void {
  if (bytes[0] === 0x80) {
    throw new TomokitError(
      'unsupported',
      'this is a bare pickle, as PyTorch wrote before 1.6: load it and save it again with a newer PyTorch',
    );
  }
  if (new TextDecoder().decode(bytes.subarray(0, 2)) !== 'PK') {
    throw new TomokitError(
      'bad-input',
      'this is not a PyTorch checkpoint: give a file written by torch.save',
    );
  }
}

function unzip(bytes: Uint8Array, spend: Spend): Record<string, Uint8Array | undefined> {
  checkCheckpointStart(bytes);
  let compressed = 0;
  try {
    return unzipSync(bytes, {
      filter({ size, originalSize, compression }) {
        if (compression !== 0 && (compressed += size) > mostCompressedBytes) {
          throw new TomokitError(
            'unsupported',
            'the archive is compressed, which torch.save never does: unpack it, or load and save it again',
          );
        }
        spend(Math.max(size, originalSize, 256));
        return true;
      },
    });
  } catch (error) {
    throw isTomokitError(error) ? error : damagedCheckpoint('its archive is cut short or broken');
  }
}

/** The values that a checkpoint keeps under one key. */
class Storage {
  constructor(
    readonly key: string,
    readonly dtype: Dtype,
    readonly length: number,
  ) {}
}

/** Where a checkpoint's tensors come from. */
interface TensorSource {
  bytesOf(key: string): number | undefined;
  tensor(storage: Storage, view: StridedView): unknown;
}

function findStorage(id: unknown, source: TensorSource): Storage {
  // The device that follows the key only says where the tensor was: its bytes are the same.
  const [kind, type, key] = Array.isArray(id) ? (id as unknown[]) : [];
  if (kind !== 'storage' || !(type instanceof PythonName) || typeof key !== 'string' || key.length > 64) {
    throw damagedCheckpoint('it refers to data that is no storage');
  }
  const dtype = storageTypes.get(type.name);
  if (!dtype)
    throw new TomokitError('unsupported', `the checkpoint holds a ${type.name}: save it as float32`);
  const bytes = source.bytesOf(key);
  if (bytes === undefined || bytes % dtype.bytes) throw damagedCheckpoint("a tensor's data is missing");
  return new Storage(key, dtype, bytes / dtype.bytes);
}

// A training log can hold a million scalars, which is too many to give each a buffer.
const scalarBytes = new Uint8Array(8);
const scalarViews = new Map<unknown, TensorData>([
  ['f8', new Float64Array(scalarBytes.buffer)],
  ['f4', new Float32Array(scalarBytes.buffer)],
]);

function numpyScalar([code, bytes]: unknown[]): number | undefined {
  const dtype = numpyTypes.get(code);
  if (!(bytes instanceof Uint8Array) || bytes.length !== dtype?.bytes) return undefined;
  scalarBytes.set(bytes);
  return (scalarViews.get(code) ?? readValues(dtype, bytes))[0];
}

/** The value of a call that is known to build plain data. */
function interpretCall(name: string, parameters: unknown[], source: TensorSource, spend: Spend): unknown {
  const [first] = parameters;
  switch (name) {
    case 'collections.OrderedDict':
    case 'collections.defaultdict':
      return emptyDict();
    case 'torch._utils._rebuild_tensor_v2':
      if (!(first instanceof Storage)) throw damagedCheckpoint('a tensor has no data');
      return source.tensor(first, parseView(first.length, parameters.slice(1, 4)));
    case 'torch._utils._rebuild_parameter':
    case 'torch.Size':
    case 'numpy.dtype':
      return first;
    case 'numpy.core.multiarray.scalar':
    case 'numpy._core.multiarray.scalar':
      return numpyScalar(parameters);
    // Protocol 2 spells bytes as a call on Latin-1 text.
    case '_codecs.encode': {
      if (typeof first !== 'string') return undefined;
      spend(first.length);
      const bytes = new Uint8Array(first.length);
      for (let i = 0; i < first.length; i++) bytes[i] = first.charCodeAt(i);
      return bytes;
    }
    default:
      return undefined;
  }
}

export function interpretCheckpoint(
  pickle: Uint8Array,
  source: TensorSource,
  omit?: readonly string[],
): unknown {
  const spend = createBudget(pickle.length);
  return readPickle(pickle, {
    omit,
    loadPersistent: (id) => findStorage(id, source),
    call: (name, parameters) => interpretCall(name, parameters, source, spend) ?? { pythonObject: name },
  });
}

/** The folder of the archive that holds the checkpoint, with its slash. */
export function findFolder(names: readonly string[]): string {
  const pickle = names.find((name) => /^[^/]*\/data\.pkl$/.test(name));
  if (pickle !== undefined) return pickle.replace(/data\.pkl$/, '');
  throw new TomokitError('bad-input', 'this archive is not a PyTorch checkpoint: it has no data.pkl');
}

export function checkByteOrder(entry: Uint8Array | undefined): void {
  if (new TextDecoder().decode(entry) !== 'big') return;
  throw new TomokitError(
    'unsupported',
    'the checkpoint is big-endian: save it again on a little-endian machine',
  );
}

/**
 * Reads what `torch.save` wrote, as data: nothing in the file is run. Dicts become objects, lists and tuples
 * arrays, NumPy scalars numbers, and tensors `{ shape, data }`, from whichever device they were saved on.
 * Any other Python object becomes `{ pythonObject: 'module.Name' }`.
 */
export function readPytorchCheckpoint(bytes: Uint8Array): unknown {
  checkBytes(bytes);
  const spend = createBudget(bytes.length);
  const entries = unzip(bytes, spend);
  const folder = findFolder(Object.keys(entries));
  checkByteOrder(entries[`${folder}byteorder`]);
  const storages = new Map<string, TensorData>();
  return interpretCheckpoint(entries[`${folder}data.pkl`]!, {
    bytesOf: (key) => entries[`${folder}data/${key}`]?.length,
    tensor({ key, dtype }, view): StoredTensor {
      if (!storages.has(key)) storages.set(key, readValues(dtype, entries[`${folder}data/${key}`]!));
      const values = storages.get(key)!;
      spend(elementCount(view.shape) * values.BYTES_PER_ELEMENT);
      return { shape: view.shape, data: copyView(values, view) };
    },
  });
}
