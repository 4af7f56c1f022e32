import { truncateSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { scanIdOf } from '@tomokit/datasets/node/internal';
import { scratchFolder } from '@tomokit/testing';
import { createRandom, scalingAffine, volumeOn } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { expect, it } from 'vitest';

// A thread can run only the built file.
const built = new URL('../dist/cohort/read-ahead.js', import.meta.url).href;

it.runIf(availableParallelism() > 1)(
  'reads a scan ahead as it would be read later, or gives nothing',
  async () => {
    const { readAhead } = await import(built);
    const random = createRandom(1);
    const data = new Float32Array(1280 ** 2).map(() => random()).fill(NaN, 0, 1);
    const path = join(scratchFolder(), 'noise.nii.gz');
    await writeVolume(path, volumeOn({ size: [1280, 1280, 1], affine: scalingAffine([1, 2, 3]) }, data), {
      runsOnly: true,
    });
    const options = { fillNonFinite: 0 };
    const [expected, told] = [[], []];
    const { data: later, ...grid } = await readVolume(path, {
      ...options,
      onFinding: (one) => expected.push(one),
    });
    const take = readAhead([path], options);
    const { volume, id } = await take(path, { onFinding: (one) => told.push(one) });
    expect(id).toEqual(await scanIdOf({ ...grid, data: later }, path));
    const { data: ahead, ...rest } = volume;
    expect(Buffer.from(ahead.buffer).equals(Buffer.from(data.fill(0, 0, 1).buffer))).toBe(true);
    expect([rest, told, ahead.length]).toEqual([grid, expected, later.length]);
    expect(told).not.toEqual([]);
    expect(await take(path, {})).toBeUndefined();

    expect(await readAhead([path], options)(`${path}.other`, {})).toBeUndefined();
    truncateSync(path, 2 ** 22);
    expect(await readAhead([path], options)(path, {})).toBeUndefined();
  },
);
