import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, inject, it, onTestFinished } from 'vitest';
import { commitAll, startRegistry } from './registry.js';
import { git, npm, root } from './run.js';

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
  // The workflow may only stage, and the guest not even that for b. Only the owner may approve.
  const stagers = { access: '$all', publish: 'owner', stage: 'owner workflow guest' };
  const registry = await startRegistry(scratch, {
    '@tomokit/a': stagers,
    '@tomokit/b': { ...stagers, stage: 'owner workflow' },
    '@tomokit/c': stagers,
  });
  onTestFinished(registry.close);
  const github = { GITHUB_SERVER_URL: 'https://example.invalid', GITHUB_REPOSITORY: 'lab/small' };
  const signUp = async (name) => ({ ...(await registry.signUp(name)), ...github });
  const [guest, workflow, owner] = [await signUp('guest'), await signUp('workflow'), await signUp('owner')];
  const { folder, origin, addChangeset } = await smallRepository(owner);
  const stage = (env) => registry.release(folder, env, ['--push']);
  const approve = (env) => registry.release(folder, env, ['--approve']);
  const listed = async (name) =>
    (await (await fetch(`${registry.url}@tomokit/${name}`)).json()).versions ?? {};
  const versions = () => Promise.all([...'abc'].map(async (name) => Object.keys(await listed(name)).join()));

  await expect(stage(workflow)).rejects.toThrow('has no version');
  addChangeset('minor');
  await expect(stage(workflow)).rejects.toThrow('Commit or discard');
  await commitAll(folder, owner);
  await expect(approve(owner)).rejects.toThrow("Check out the release's commit");
  await expect(registry.release(folder, { ...owner, npm_config_approve: 'true' })).rejects.toThrow(
    '-- --approve',
  );

  await expect(stage(guest)).rejects.toThrow('run it again');
  expect(await git(origin, ['log', '-1', '--format=%s'])).toBe('Release 0.1.0');
  expect(await git(origin, ['tag'])).toBe('');
  await expect(approve(owner)).rejects.toThrow('nor published: @tomokit/b@0.1.0, @tomokit/a@0.1.0.');

  expect((await stage(workflow)).stdout).toContain('Staged 2 of 3');
  expect(await git(origin, ['tag'])).toBe('@tomokit/a@0.1.0\n@tomokit/b@0.1.0\n@tomokit/c@0.1.0');
  await expect(approve(workflow)).rejects.toThrow('run it again');
  expect(await versions()).toEqual(['', '', '']);

  // A rejected version can be staged again.
  const stageOfC = async () =>
    JSON.parse((await npm(folder, ['stage', 'list', '@tomokit/c', '--json'], owner)).stdout)[0].id;
  await npm(folder, ['stage', 'reject', await stageOfC()], owner);
  expect((await stage(workflow)).stdout).toContain('Staged 1 of 3');

  // An approval that stopped half way is finished.
  await npm(folder, ['stage', 'approve', await stageOfC()], owner);
  expect(await versions()).toEqual(['', '', '0.1.0']);
  expect((await approve(owner)).stdout).toMatch(/b@0.1.0[^]*a@0.1.0[^]*Published 2 of 3/);
  expect(await versions()).toEqual(['0.1.0', '0.1.0', '0.1.0']);
  expect((await listed('a'))['0.1.0']).toMatchObject({
    repository: { url: 'git+https://example.invalid/lab/small.git', directory: 'apps/a' },
    dependencies: { '@tomokit/b': '^0.1.0' },
  });

  // This registry has no trusted publishers, but npm shows what it would have asked for.
  const trusting = registry.release(folder, owner, ['--trust', 'lab/small', '@tomokit/b']);
  await expect(trusting).rejects.toThrow(
    /@tomokit%2fb\/trust[^]*npm refused these.*@tomokit\/b\.[^]*stage publish/i,
  );

  addChangeset('patch');
  await commitAll(folder, owner);
  await stage(workflow);
  await approve(owner);
  expect(await versions()).toEqual(Array(3).fill('0.1.0,0.1.1'));
  expect((await stage(workflow)).stdout).toContain('Staged 0 of 3');
  expect((await approve(owner)).stdout).toContain('Published 0 of 3');
});
