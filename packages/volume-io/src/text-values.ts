import { TomokitError, type VoxelArray } from '@tomokit/volume';
import type { DataType } from './data-types.js';
import { quoted } from './source.js';
import { storedValues } from './voxels.js';

const longestNumber = 400;
const pieceBytes = 2 ** 16;

async function* wordLists(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const chunk of chunks)
    for (let start = 0; start < chunk.length; start += pieceBytes) {
      const words = (unfinished + decoder.decode(chunk.subarray(start, start + pieceBytes))).split(/[\s,]+/);
      unfinished = words.at(-1)!.length > longestNumber ? '' : words.pop()!;
      yield words.filter(Boolean);
    }
  if (unfinished) yield [unfinished];
}

/** Voxels that are written out as numbers, with spaces or commas between them. */
export async function readTextValues(
  chunks: AsyncIterable<Uint8Array>,
  type: DataType,
  count: number,
): Promise<VoxelArray> {
  const width = type.Array.BYTES_PER_ELEMENT;
  const values = width === 8 ? new Float64Array(count) : storedValues(new ArrayBuffer(count * width), type);
  const isReal = type.name.startsWith('float');
  const fault = (message: string): TomokitError => new TomokitError('bad-input', message);
  let found = 0;
  for await (const words of wordLists(chunks))
    for (const word of words) {
      if (found === count)
        throw fault(`the file holds more than the ${count} values that its header declares`);
      const value = word.length > longestNumber ? NaN : Number(word);
      values[found] = value;
      const fits = isReal ? !Number.isNaN(value) || /^[-+]?(nan|inf)/i.test(word) : values[found] === value;
      if (!fits) throw fault(`voxel ${found} is ${quoted(word)}, which is no ${type.name}`);
      found++;
    }
  if (found < count)
    throw fault(`the file is truncated: it holds ${found} of its ${count} values; copy it again`);
  return values;
}
