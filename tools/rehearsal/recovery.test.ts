import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, inject, it, onTestFinished } from 'vitest';
import { commitAll, startRegistry } from './registry.js';
import { git, root } from './run.js';

const { scratch } = inject('released');

/** A repository of three packages, where each needs the next, and an `origin` for it. */
async function smallRepository(env) {
  const home = mkdtempSync(join(scratch, 'small '));
  const folder = join(home, 'repository');
  const write = (path, text) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof text === 'string' ? text : JSON.stringify(text));
  };
  const scripts = { build: 'node --version', release: 'node tools/release/release.js' };
  write('package.json', { name: 'small', type: 'module', workspaces: ['packages/*', 'apps/*'], scripts });
  for (const [path, needs] of [['apps/a', 'b'], ['packages/b', 'c'], ['packages/c']]) {
    write(`${path}/package.json`, {
      name: `@tomokit/${path.at(-1)}`,
      version: '0.0.0',
      dependencies: needs && { [`@tomokit/${needs}`]: '^0.0.0' },
      publishConfig: { access: 'public' },
    });
  }
  for (const path of ['tools/release', '.changeset/config.json', '.gitignore']) {
    cpSync(join(root, path), join(folder, path), { recursive: true });
  }
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(join(root, 'node_modules/@changesets'), join(folder, 'node_modules/@changesets'), 'junction');
  await commitAll(folder, env);
  const origin = join(home, 'origin');
  await git(home, ['clone', '--bare', folder, origin], env);
  await git(folder, ['remote', 'add', 'origin', origin], env);
  const addChangeset = (bump) =>
    write('.changeset/change.md', `---\n'@tomokit/c': ${bump}\n---\n\nA change.\n`);
  return { folder, origin, addChangeset };
}

it('refuses what is not ready, stops at a failure, finishes when run again, and releases again', async () => {
  const registry = await startRegistry(scratch, { '@tomokit/b': { access: '$all', publish: 'owner' } });
  onTestFinished(registry.close);
  const workflow = { GITHUB_SERVER_URL: 'https://example.invalid', GITHUB_REPOSITORY: 'lab/small' };
  const guest = { ...(await registry.signUp('guest')), ...workflow };
  const owner = { ...(await registry.signUp('owner')), ...workflow };
  const { folder, origin, addChangeset } = await smallRepository(owner);
  const release = (env) => registry.release(folder, env, ['--push']);
  const listed = async (name) =>
    (await (await fetch(`${registry.url}@tomokit/${name}`)).json()).versions ?? {};
  const versions = () => Promise.all([...'abc'].map(async (name) => Object.keys(await listed(name)).join()));

  await expect(release(owner)).rejects.toThrow('has no version');
  addChangeset('minor');
  await expect(release(owner)).rejects.toThrow('Commit or discard');
  await commitAll(folder, owner);

  await expect(release(guest)).rejects.toThrow('run it again');
  expect(await versions()).toEqual(['', '', '0.1.0']);
  expect(await git(origin, ['log', '-1', '--format=%s'])).toBe('Release 0.1.0');
  expect(await git(origin, ['tag'])).toBe('');

  expect((await release(owner)).stdout).toContain('Published 2 of 3');
  expect(await versions()).toEqual(['0.1.0', '0.1.0', '0.1.0']);
  expect(await git(origin, ['tag'])).toBe('@tomokit/a@0.1.0\n@tomokit/b@0.1.0\n@tomokit/c@0.1.0');
  expect((await listed('a'))['0.1.0']).toMatchObject({
    repository: { url: 'git+https://example.invalid/lab/small.git', directory: 'apps/a' },
    dependencies: { '@tomokit/b': '^0.1.0' },
  });

  addChangeset('patch');
  await commitAll(folder, owner);
  await release(owner);
  expect(await versions()).toEqual(Array(3).fill('0.1.0,0.1.1'));
  expect((await release(owner)).stdout).toContain('Published 0 of 3');
});
