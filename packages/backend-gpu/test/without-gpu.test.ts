import { createRandom } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { register } from '../src/index.js';
import { BufferPool, USAGE } from '../src/run/buffer-pool.js';

const gpuWith = (adapter) => ({ requestAdapter: async () => adapter });
const adapterOf = (info) => ({
  info: { vendor: '', architecture: '', device: '', description: '', ...info },
});

it.each([
  [null, 'found no GPU'],
  [adapterOf({ vendor: 'google', isFallbackAdapter: true }), 'google, is software'],
  [adapterOf({ device: 'llvmpipe-llvm-15' }), 'llvmpipe llvm 15, is software'],
])('explains why it refuses the adapter %j', (adapter, message) =>
  expect(register({ gpu: gpuWith(adapter) })).rejects.toThrow(message),
);

it('holds little more than the peak in use, however many sizes it meets', () => {
  let live = 0;
  const createBuffer = ({ size }) => ((live += size), { destroy: () => (live -= size) });
  const pool = new BufferPool({ createBuffer }, 2 ** 31);
  const random = createRandom(1);
  let peak = 0;
  for (let round = 0; round < 2000; round++) {
    const sizes = [0, 1, 2].map(() => 4 * Math.floor(2 ** (28 * random())));
    const buffers = sizes.map((bytes) => pool.acquireBuffer(bytes, USAGE.tensor));
    expect(new Set(buffers).size).toBe(3);
    expect(buffers.every(({ bytes }, i) => bytes >= sizes[i])).toBe(true);
    peak = Math.max(peak, pool.numBytesUsed);
    buffers.forEach((buffer) => pool.releaseBuffer(buffer));
    pool.endBatch();
    expect(live).toBeLessThanOrEqual(1.5 * peak + 2 ** 26);
  }
});
