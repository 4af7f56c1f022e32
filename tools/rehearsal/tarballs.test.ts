import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { publint } from 'publint';
import { beforeAll, expect, inject, it } from 'vitest';
import { pendingChangesets, publicPackages, readManifest } from '../release/workspace.js';
import { emptyProject, git, npm } from './run.js';

const released = inject('released');
const { copy } = released;
const packages = publicPackages(copy);
const { version } = readManifest(copy);

let project, tarballs;
beforeAll(async () => {
  project = emptyProject(released);
  const names = packages.map(({ manifest }) => manifest.name);
  tarballs = JSON.parse((await npm(project, ['pack', '--json', ...names])).stdout);
});

it('leaves one version in every package and in the lock file, committed and tagged', async () => {
  expect(version).toMatch(/^0\.[1-9]\d*\.\d+$/);
  expect(pendingChangesets(copy)).toEqual([]);
  expect(await git(copy, ['status', '--porcelain'])).toBe('');
  const tags = (await git(copy, ['tag', '--points-at', 'HEAD'])).split('\n');
  expect(new Set(tags)).toEqual(new Set(packages.map(({ manifest }) => `${manifest.name}@${version}`)));
  const lock = JSON.parse(readFileSync(join(copy, 'package-lock.json')));
  for (const { folder } of [{ folder: '' }, ...packages]) expect(lock.packages[folder].version).toBe(version);
  await npm(copy, ['ci', '--dry-run', '--ignore-scripts', '--offline']);
});

it.for(packages)('the published $folder holds what it should, and passes publint and attw', async (entry) => {
  const { folder, manifest } = entry;
  const { filename, files } = tarballs.find(({ name }) => name === manifest.name);
  const paths = files.map(({ path }) => path);
  expect(paths).toEqual(expect.arrayContaining(['README.md', 'LICENSE', 'CHANGELOG.md']));
  expect(paths.filter((path) => /(^|\/)test\/|\.test\.|\.tsbuildinfo$|deleted-source/.test(path))).toEqual(
    [],
  );
  expect(readFileSync(join(copy, folder, 'CHANGELOG.md'), 'utf8')).toContain(`## ${version}`);

  const tarball = new Uint8Array(readFileSync(join(project, filename))).buffer;
  expect((await publint({ pack: { tarball }, strict: true })).messages).toEqual([]);
  // The apps export nothing to import.
  if (folder.startsWith('packages/'))
    await npm(import.meta.dirname, ['run', 'attw', '--', join(project, filename)]);
});
