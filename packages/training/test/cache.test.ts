import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { memoryCache } from '../src/index.js';
import { openDiskCache } from '../src/node.js';

it('reads back any range of any array, from disk as from memory', () => {
  const disk = openDiskCache(scratchFolder());
  const arrays = [Uint8Array, Int16Array, Float32Array, Uint8Array, Float64Array].map((Type, n) =>
    Type.from({ length: 2 + 11 * n }, (_, i) => 3 * i + n).subarray(2),
  );
  for (const cache of [disk, memoryCache]) {
    const cached = arrays.map((array) => cache.put(array));
    for (const range of [[], [3], [1, 7], [5, 5], [4, 999], [999]])
      arrays.forEach((array, n) => expect(cached[n].read(...range)).toEqual(array.slice(...range)));
  }
  disk.close();
});

it('keeps neither the array in memory nor a file in the folder', () => {
  const folder = scratchFolder();
  const cache = openDiskCache(folder);
  const array = Uint8Array.of(1, 2, 3);
  const cached = cache.put(array);
  array.fill(0);
  expect([...cached.read()]).toEqual([1, 2, 3]);
  expect(readdirSync(folder)).toEqual([]);
  cache.close();
  cache.close();
  expect(() => cached.read()).toThrow('closed');
  expect(() => openDiskCache(join(folder, 'absent'))).toThrow('absent: cannot keep the prepared cases');
});
