import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, inject, it, onTestFinished } from 'vitest';
import { readManifest } from '../release/workspace.js';
import { copiesOf, nodes, withInstallScripts } from './installed.js';
import { emptyProject, npm, run, userEnv } from './run.js';

const released = inject('released');
const { version } = readManifest(released.copy);
/** For users who have no registry with tomokit: every request to this address fails. */
const unreleased = { ...released, registry: `${released.registry}nothing/here/` };

async function expectSite(project, node, bin) {
  const server = spawn(node, [bin, 'view', '--no-open', '--json'], { cwd: project, env: userEnv });
  onTestFinished(() => server.kill());
  const { url } = JSON.parse(await once(server.stdout, 'data'));
  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/src="(.*?\.js)"/.exec(page)[1], url));
  expect(script.status).toBe(200);
}

/** `demo` runs both starters. */
async function expectToWork(project, node, bin) {
  expect((await run(project, bin, ['--version'])).stdout).toBe(`${version}\n`);
  const { stderr } = await run(project, node, [bin, 'demo', '--out', 'démo 1']);
  if (process.arch === 'x64') expect(stderr).toContain('Backend: simd, AVX');
  expect(readFileSync(join(project, 'démo 1/report.html'), 'utf8')).toContain('organs-starter');
  await expectSite(project, node, bin);
}

async function expectToInstall(project, spec, node) {
  await npm(project, ['install', spec]);
  expect(withInstallScripts(project)).toEqual([]);
  expect(copiesOf('@tensorflow/tfjs-core', project)).toHaveLength(1);
  await expectToWork(project, node, join(project, 'node_modules/.bin/tomokit'));
}

async function packInto(project, ...args) {
  await npm(released.copy, ['pack', '--ignore-scripts', '--pack-destination', project, ...args]);
  return `./${readdirSync(project).find((file) => file.endsWith('.tgz'))}`;
}

it('installs from the git URL', async () => {
  await expectToInstall(emptyProject(unreleased), `git+${pathToFileURL(released.copy)}`, nodes[0]);
});

it('installs globally from the packed repository, with no network', async () => {
  const project = emptyProject(unreleased);
  const tarball = await packInto(project);
  await npm(project, ['install', '--global', '--prefix=.', '--offline', '--cache=empty', tarball]);
  await expectToWork(project, nodes[0], join(project, 'bin/tomokit'));
});

it('gives the libraries as tarballs that install together with no registry of ours', async () => {
  const project = emptyProject(unreleased);
  await packInto(project, '--workspace=packages');
  const tarballs = readdirSync(project).filter((file) => file.endsWith('.tgz'));
  await npm(project, ['install', ...tarballs.map((file) => `./${file}`)]);
  const program = "console.log(typeof require('@tomokit/aneurysm-detection').createDetector)";
  expect((await run(project, nodes[0], ['--eval', program])).stdout).toBe('function\n');
});

it('installs from the packed apps/cli, with the other packages from the registry', async () => {
  const project = emptyProject(released);
  await expectToInstall(project, await packInto(project, '--workspace=apps/cli'), nodes.at(-1));
});
