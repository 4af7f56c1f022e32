import { execFile } from 'node:child_process';
import { readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '@tomokit/testing';
import { publint } from 'publint';
import { describe, expect, it } from 'vitest';

const root = resolve(import.meta.dirname, '../..');
const read = (...parts) => readFileSync(join(root, ...parts), 'utf8');
const libraries = readdirSync(join(root, 'packages')).map((name) => `packages/${name}`);

describe.each([...libraries, 'apps/cli', 'apps/viewer-server'])('%s', (folder) => {
  it('is fit to publish', async () => {
    const { messages } = await publint({ pkgDir: join(root, folder), pack: false, strict: true });
    expect(messages).toEqual([]);
    expect(read(folder, 'LICENSE')).toBe(read('LICENSE'));
  });

  it('declares exactly the packages that it imports', () => {
    const { dependencies, peerDependencies } = JSON.parse(read(folder, 'package.json'));
    const imported = readdirSync(join(root, folder, 'src'), { recursive: true })
      .filter((file) => file.endsWith('.ts'))
      .flatMap((file) => [
        ...read(folder, 'src', file).matchAll(/(?:from |import\()'((?:@[\w-]+\/)?[\w-]+)['/]/g),
      ])
      .map(([, name]) => name);
    const declared = Object.keys({ ...dependencies, ...peerDependencies });
    // These are peers of other dependencies.
    const peersOf = (name) => Object.keys(JSON.parse(read(`packages/${name}/package.json`)).peerDependencies);
    const peers = ['commander', ...['volume-io', 'backend-gpu', 'backends'].flatMap(peersOf)];
    // The command's bundle holds the packages that import these, and its build checks them.
    const isOfBundle = (name) => folder === 'apps/cli' && /^@tensorflow|x86-emit$/.test(name);
    const own = (name) => imported.includes(name) || !(peers.includes(name) || isOfBundle(name));
    expect(new Set(declared.filter(own))).toEqual(new Set(imported));
  });
});

it.each(libraries)('the README example of %s runs on the built packages', async (folder) => {
  const cwd = scratchFolder();
  symlinkSync(join(root, 'node_modules'), join(cwd, 'node_modules'), 'junction');
  writeFileSync(join(cwd, 'example.mjs'), /```js\n(.*?)```/s.exec(read(folder, 'README.md'))[1]);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['example.mjs'], { cwd });
  expect(stderr).toBe('');
  expect(stdout).not.toBe('');
});
