import { chmodSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { writeFileAtomically } from '../src/node/atomic-write.js';

it.skipIf(process.platform === 'win32').each([0o600, 0o666])(
  'keeps the mode %o of a replaced file',
  async (mode) => {
    const path = join(scratchFolder(), 'shared.csv');
    writeFileSync(path, 'old');
    chmodSync(path, mode);
    await writeFileAtomically(path, 'new');
    expect(statSync(path).mode & 0o777).toBe(mode);
  },
);
