import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { commitAll, startRegistry } from './registry.js';
import { git, npm, root } from './run.js';

async function copyCheckout(copy) {
  const files = await git(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0')) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file));
  }
}

/** Releases a copy of this checkout to a registry of its own. */
export default async function setUp({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tomokit répétition ')));
  const registry = await startRegistry(scratch);
  const tearDown = () => {
    registry.close();
    rmSync(scratch, { recursive: true });
  };
  try {
    const copy = join(scratch, 'dépôt');
    const env = await registry.signUp('maintainer');
    await copyCheckout(copy);
    await commitAll(copy, env);
    await npm(copy, ['ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund']);
    mkdirSync(join(copy, 'packages/volume/dist'));
    writeFileSync(join(copy, 'packages/volume/dist/of-a-deleted-source.js'), '');
    await registry.release(copy, env);
    await registry.release(copy, env, ['--approve']);
    provide('released', { scratch, copy, registry: registry.url });
  } catch (error) {
    tearDown();
    throw error;
  }
  return tearDown;
}
