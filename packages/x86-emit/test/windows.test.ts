import { spawnSync } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { loadX86Targets } from '../src/index.js';

/** Set by tools/wine.sh. */
const windowsNode = process.env.TOMOKIT_WINDOWS_NODE;

it.runIf(windowsNode)(
  'runs random programs on Windows as WebAssembly does, and keeps registers',
  async () => {
    const cwd = scratchFolder();
    const { build } = await import('vite');
    await build({
      configFile: false,
      logLevel: 'error',
      ssr: { noExternal: true, resolve: { conditions: ['@tomokit/source', 'node'] } },
      build: {
        ssr: join(import.meta.dirname, 'on-windows.ts'),
        outDir: cwd,
        rolldownOptions: { output: { entryFileNames: 'program.mjs' } },
      },
    });
    // Wine gives Node no pipes.
    const log = openSync(join(cwd, 'log'), 'w');
    const { status } = spawnSync('wine', [windowsNode, 'program.mjs'], { cwd, stdio: ['ignore', log, log] });
    const lines = loadX86Targets().map(({ name }) => `win32 ${name}\n`);
    expect([readFileSync(join(cwd, 'log'), 'utf8'), status]).toEqual([lines.join(''), 0]);
  },
);
