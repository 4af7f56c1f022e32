import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { satisfies, minVersion } from 'semver';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { needs, pendingChangesets, publicPackages, readManifest } from '../release/workspace.js';

const root = join(import.meta.dirname, '../..');
const bundle = readManifest(root);
const manifests = publicPackages(root).map(({ manifest }) => manifest);
const names = manifests.map(({ name }) => name);

it('publishes each package after those that it needs', () => {
  manifests.forEach(({ name, dependencies = {} }, position) => {
    const ours = Object.keys(dependencies).filter((other) => other.startsWith('@tomokit/'));
    expect(names.slice(0, position), name).toEqual(expect.arrayContaining(ours));
  });
});

it('bundles every package at the root, with the dependencies that they ask for', () => {
  const wanted = manifests
    .flatMap(({ dependencies = {} }) => Object.entries(dependencies))
    .filter(([name]) => !names.includes(name));
  expect(bundle.dependencies).toEqual(Object.fromEntries([...wanted, ...names.map((name) => [name, '*'])]));
  for (const [name, range] of wanted) expect(range, name).toBe(bundle.dependencies[name]);
  expect(bundle.optionalDependencies).toEqual(
    Object.assign({}, ...manifests.map(({ optionalDependencies }) => optionalDependencies)),
  );
  expect(bundle.bundleDependencies).toBe(true);
});

it('brings no TensorFlow.js with volumes, files, metrics or reports', () => {
  const light =
    /\/(volume.*|annotations|datasets|dicom-results|metrics-.*|model-file|experiments|report|phantoms)$/;
  const packages = publicPackages(root);
  const heavy = manifests.filter((manifest) => needs(manifest, '@tensorflow/tfjs-core', packages));
  expect(heavy.map(({ name }) => name)).toContain('@tomokit/ops3d');
  expect(heavy.map(({ name }) => name).filter((name) => light.test(name))).toEqual([]);
});

it('has changesets only for published packages, and one for each that was never released', () => {
  const named = pendingChangesets(root).flatMap((path) =>
    Object.keys(parse(readFileSync(path, 'utf8').split('---')[1]) ?? {}),
  );
  expect(named.filter((name) => !names.includes(name))).toEqual([]);
  const unreleased = manifests.filter(({ version }) => version === '0.0.0').map(({ name }) => name);
  expect(unreleased.filter((name) => !named.includes(name))).toEqual([]);
});

// Newer releases of ESLint's cache and of knip ask for Node 22, so `npm update` can break this.
it('locks nothing that makes npm warn on the oldest Node that we name', () => {
  const oldest = minVersion(bundle.engines.node);
  const locked = Object.entries(JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8')).packages);
  const warns = ([path, { engines, deprecated, hasInstallScript }]) =>
    !satisfies(oldest, engines?.node ?? '*') ||
    deprecated ||
    (hasInstallScript && path && !(path.split('node_modules/').at(-1) in bundle.allowScripts));
  expect(locked.filter(warns).map(([path]) => path)).toEqual([]);
});
