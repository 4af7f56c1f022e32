import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, inject, it } from 'vitest';
import { entryPoints, needs, publicPackages } from '../release/workspace.js';
import { bundle, runBundle } from './browser.js';
import { copiesOf, nodes, withInstallScripts } from './installed.js';
import { emptyProject, npm, run } from './run.js';
import { asCommonJs, typeErrors } from './typescript.js';

const released = inject('released');
const packages = publicPackages(released.copy);
const libraries = packages.filter(({ folder }) => folder.startsWith('packages/'));
const TFJS = '@tensorflow/tfjs-core';

const executablePath = process.env.TOMOKIT_CHROMIUM;
let browser;
beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath });
});
afterAll(() => browser?.close());

/** Runs `code` on each Node, by `import` and by `require`. */
async function expectToRun(expect, project, code) {
  writeFileSync(join(project, 'program.mjs'), code);
  writeFileSync(join(project, 'program.cjs'), asCommonJs(code));
  for (const node of nodes) {
    for (const file of ['program.mjs', 'program.cjs']) {
      const { stdout, stderr } = await run(project, node, [file]);
      expect.soft(stderr, `${node} ${file}`).toBe('');
      expect.soft(stdout, `${node} ${file}`).not.toBe('');
    }
  }
}

async function expectToRunInBrowser(expect, project, code) {
  // This entry names the .wasm files of three optional peers, and Vite says so of each that is not installed.
  const absentCodecs = code.includes('@tomokit/volume-io/browser') ? 3 : 0;
  const expected = Array(absentCodecs).fill(expect.stringContaining("new URL('@cornerstonejs/codec-"));
  expect.soft(await bundle(project, code)).toEqual(expected);
  if (browser) expect.soft(await runBundle(project, browser)).not.toEqual([]);
}

const loading = (specifiers) =>
  specifiers.map((specifier, i) => `import * as entry${i} from '${specifier}';\n`).join('') +
  specifiers.map((_, i) => `console.log(Object.values(entry${i}));\n`).join('');

describe.concurrent.for(libraries)('$folder', ({ folder, manifest }) => {
  const readme = readFileSync(join(released.copy, folder, 'README.md'), 'utf8');
  const skipLibCheck = readme.includes('skipLibCheck');

  it('works alone in an empty project', async ({ expect, onTestFinished }) => {
    const project = emptyProject(released);
    onTestFinished(() => rmSync(project, { recursive: true }));
    await npm(project, ['install', manifest.name]);
    expect.soft(withInstallScripts(project)).toEqual([]);
    expect.soft(copiesOf(TFJS, project).length).toBe(needs(manifest, TFJS, packages) ? 1 : 0);
    for (const [peer, { optional }] of Object.entries(manifest.peerDependenciesMeta ?? {})) {
      if (optional) expect.soft(copiesOf(peer, project)).toEqual([]);
    }

    const all = entryPoints(manifest).map(({ specifier }) => specifier);
    expect.soft(typeErrors(project, loading(all), { withNodeTypes: false, skipLibCheck })).toBe('');
    await expectToRun(expect, project, loading(all));
    const portable = all.filter((entry) => !entry.includes('/node'));
    if (portable.length > 0) await expectToRunInBrowser(expect, project, loading(portable));
  });

  it('runs the example of its README', async ({ expect, onTestFinished }) => {
    const project = emptyProject(released);
    onTestFinished(() => rmSync(project, { recursive: true }));
    await npm(project, /^npm (install .*)/m.exec(readme)[1].split(' '));
    expect.soft(copiesOf(TFJS, project).length).toBeLessThanOrEqual(1);

    const example = /```js\n(.*?)```/s.exec(readme)[1];
    const needsNode = /from '(node:.*|.*\/node)'/.test(example);
    expect.soft(typeErrors(project, example, { withNodeTypes: needsNode, skipLibCheck })).toBe('');
    await expectToRun(expect, project, example);
    if (!needsNode) await expectToRunInBrowser(expect, project, example);
  });
});
