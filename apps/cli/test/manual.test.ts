// Runs the manual's code blocks in order, each page in a fresh copy of the phantoms of manual-data.ts.
// A block whose fence names a file, as in ```yaml settings.yaml, is saved there.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Command } from '@commander-js/extra-typings';
import { dataPath, scratchFolder } from '@tomokit/testing';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { annotate, writeManualData } from './manual-data.js';
import { tomokit } from './run-tomokit.js';

const root = resolve(import.meta.dirname, '../../..');
const read = (path) => fs.readFileSync(join(root, path), 'utf8');
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'apps/cli/README.md',
  'examples/python.md',
  'tools/README.md',
  'tools/starters/README.md',
  ...fs.readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

/** All that is changed in what runs: two steps, two phantoms, the tiny preset for the papers' sizes, and no browser. */
const shortened = (text) =>
  text
    .replace(/^(tomokit (?:train|crossval|ablate) .*?)--preset paper/, '$1--preset tiny')
    .replace(/ --(steps|minutes) \d+/, '')
    .replace(/ --cases \d+/, ' --cases 2')
    .replace(/^tomokit (train|crossval|ablate) .*/, '$& --steps 2')
    .replace(/\bsteps: \d+/g, 'steps: 2')
    .replace(/^tomokit view.*/, '$& --no-open');

/** What is not run, and why. Each pattern is tried on "PAGE LANGUAGE: LINE". */
const notRun = Object.values({
  'needs the real scans and hours, or runs the test suite': /^(tools\/|docs\/(results|performance)\.md)/,
  'needs a cluster; slurm.test.ts has one': / --slurm/,
  'needs a PACS; packages/dicom-results/test has one': /: storescu /,
  'needs the network': / model fetch | --model sconet-abdomenct1k/,
  'needs the reference data': !fs.existsSync(dataPath('golden/sconet')) && /models\.md.* sconet\.safetensors/,
  'needs published weights; nnunet.test.ts runs it with small ones': /^docs\/nnunet\.md/,
  'takes long, so .ci/run does it':
    !process.env.TOMOKIT_WHOLE_MANUAL && /: tomokit (demo|ablate|\w+ .*\badam\b|.* --dry-run)/,
  'installs, builds or publishes': /: (npm|npx(?! tomokit)|git|pip) /,
  'is run by python.test.ts': /^examples\/python\.md python:/,
  'is checked by tools/test/docs.test.ts': /^docs\/architecture\.md mermaid:/,
}).filter(Boolean);

/** A page's blocks, with a shell block as one step for each line. */
function stepsOf(page) {
  return [...read(page).matchAll(/^ *```(\w*) ?(.*)\n([^]*?)^ *```/gm)].flatMap(
    ([, language, file, text]) => {
      if (language !== 'sh') return { language, file, text };
      const lines = text
        .replace(/\\\n/g, '')
        .replace(/(^| )#.*/gm, '')
        .split('\n');
      return lines.flatMap((line) => (line.trim() ? { language, text: line.trim() } : []));
    },
  );
}

const wordsOf = (line) => line.split(' > ')[0].split(/ +/).slice(1);

/** For a line that is not run: tomokit's parser accepts it, and a script that it names exists. */
async function checkLine(line) {
  for (const [, script] of line.matchAll(/\bnpm run ([\w:-]+)(?!.* -w )/g))
    expect(JSON.parse(read('package.json')).scripts, line).toHaveProperty([script]);
  for (const [path] of line.matchAll(/\btools\/[\w/.-]+/g))
    expect(fs.existsSync(join(root, path)), line).toBe(true);
  if (!line.startsWith('tomokit ')) return;
  const action = vi.spyOn(Command.prototype, 'action').mockReturnThis();
  const result = await tomokit(...wordsOf(line)).finally(() => action.mockRestore());
  expect(result, line).toEqual({ status: 0, stdout: '', stderr: '' });
}

/** `view` serves until it is stopped. */
async function runViewer(line) {
  const child = spawn(process.execPath, [join(root, 'apps/cli/bin/tomokit.js'), ...wordsOf(line)]);
  const closed = once(child, 'close');
  const [printed] = await Promise.race([once(child.stdout, 'data'), closed]);
  child.kill();
  await closed;
  expect(String(printed), line).toMatch(/^http:\/\/127\.0\.0\.1:\d+/);
}

async function runLine(line) {
  if (line.startsWith('tomokit view')) return runViewer(line);
  const [, redirect] = line.split(' > ');
  const { status, stdout, stderr } = await tomokit(...wordsOf(line));
  expect(status, `${line}\n${stderr}`).toBe(0);
  if (redirect) fs.writeFileSync(redirect, stdout);
  if (line.startsWith('tomokit index')) annotate(/--out (\S+)/.exec(line)[1]);
}

async function runProgram(code) {
  fs.writeFileSync('program.mjs', code);
  await promisify(execFile)(process.execPath, ['program.mjs']);
}

let data;
beforeAll(() => writeManualData((data = fs.mkdtempSync(join(tmpdir(), 'tomokit-')))));
afterAll(() => fs.rmSync(data, { recursive: true }));

it.each(pages.filter((page) => stepsOf(page).length > 0))(
  'the code in %s runs',
  async (page) => {
    const [home, folder] = [process.cwd(), scratchFolder()];
    fs.cpSync(data, folder, { recursive: true });
    fs.symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
    process.chdir(folder);
    onTestFinished(() => process.chdir(home));

    for (const { language, file, text } of stepsOf(page)) {
      const name = `${page} ${language}: ${text}`;
      if (language === 'sh') await checkLine(text);
      if (notRun.some((pattern) => pattern.test(name))) continue;
      if (file) fs.writeFileSync(file, text);
      else if (language === 'js') await runProgram(shortened(text));
      else if (language === 'sh' && text.startsWith('tomokit ')) await runLine(shortened(text));
      else expect.fail(`This is neither run nor listed in notRun: ${name}`);
    }
  },
  600_000,
);

it('a line that is not run still fails on a wrong option or script', async () => {
  for (const line of ['tomokit model fetch x --mirorr y', 'npm run dcos', 'node tools/absent.js'])
    await expect(checkLine(line)).rejects.toThrow(line);
});
