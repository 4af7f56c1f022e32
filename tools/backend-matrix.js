// Runs every test file that uses @tomokit/testing/backends on each backend, and prints a table of the counts.
//   node tools/backend-matrix.js [--backend NAME]... [--write] [--gpu] [PATH]...
// Build first. PATH keeps only the test files under it. --write updates those cells in tools/README.md.
// `tensorflow` is built if need be. `webgpu` runs on Chromium's SwiftShader, or with --gpu on the machine's GPU.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, normalize, relative, resolve, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { backendNames } from '@tomokit/backends';
import { format } from 'prettier';

process.chdir(resolve(import.meta.dirname, '..'));
const SWIFTSHADER = process.env.VK_ICD_FILENAMES ?? '/usr/lib/chromium/vk_swiftshader_icd.json';
const PAGE = 'tools/README.md';
const TABLE = /(?<=<!-- matrix -->\n\n).*?(?=<!-- end of matrix -->)/s;

const { values: options, positionals: paths } = parseArgs({
  allowPositionals: true,
  options: {
    backend: { type: 'string', multiple: true, default: [...backendNames] },
    write: { type: 'boolean' },
    gpu: { type: 'boolean' },
  },
});

const files = ['packages', 'apps']
  .flatMap((top) => readdirSync(top).map((name) => join(top, name, 'test')))
  .flatMap((folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []))
  .filter((file) => file.endsWith('.test.ts') && readFileSync(file, 'utf8').includes('/testing/backends'))
  .filter((file) => paths.length === 0 || paths.some((path) => file.startsWith(normalize(path))));
if (files.length === 0) throw new Error(`No test under ${paths.join(', ')} follows the backend.`);

/** The command that starts a Node in which a backend loads, and the variables that it needs. */
function setUp(backend) {
  if (backend === 'tensorflow') {
    const stdio = ['ignore', 'pipe', 'inherit'];
    const lines = execFileSync(process.execPath, ['tools/build-tensorflow.js'], { stdio, encoding: 'utf8' });
    return { node: ['sh', '-c', `${lines}exec "$@"`, 'sh', process.execPath] };
  }
  if (backend !== 'webgpu' || options.gpu) return { node: [process.execPath] };
  if (!existsSync(SWIFTSHADER)) throw new Error('Install Chromium, or set VK_ICD_FILENAMES, or pass --gpu.');
  return { node: [process.execPath], variables: { VK_ICD_FILENAMES: SWIFTSHADER } };
}

/** Each package's test statuses. A file that fails outside its tests counts as one failure. */
function runOn(backend) {
  const folder = mkdtempSync(join(tmpdir(), 'tomokit-'));
  const report = join(folder, 'report.json');
  const isFast = ['simd', 'tensorflow'].includes(backend) || (backend === 'webgpu' && options.gpu);
  const args = [
    '--reporter=dot',
    '--reporter=json',
    `--outputFile=${report}`,
    '--testTimeout=600000',
    '--hookTimeout=600000',
  ];
  args.push(`--maxWorkers=${Math.min(availableParallelism(), 8)}`);
  if (!isFast) args.push('--tags-filter=!long');
  try {
    const { node, variables } = setUp(backend);
    const [program, ...words] = [...node, 'node_modules/vitest/vitest.mjs', 'run', ...files, ...args];
    const env = { ...process.env, ...variables, TOMOKIT_BACKEND: backend };
    const { status } = spawnSync(program, words, { env, stdio: 'inherit' });
    if (status !== 0) process.exitCode = 1;
    const statuses = {};
    for (const file of JSON.parse(readFileSync(report, 'utf8')).testResults) {
      const own = file.assertionResults.map((test) => test.status);
      if (file.status === 'failed' && !own.includes('failed')) own.push('failed');
      (statuses[relative('.', file.name).split(sep)[1]] ??= []).push(...own);
    }
    return statuses;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function cellOf(statuses) {
  const count = (wanted) => statuses.filter((status) => status === wanted).length;
  const [passed, skipped] = [count('passed'), count('skipped')];
  const failed = statuses.length - passed - skipped;
  return [passed, skipped && `${skipped} skipped`, failed && `**${failed} failed**`]
    .filter((part, i) => i === 0 || part)
    .join(', ');
}

const cellsOf = (line) =>
  line
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.trim());
const page = readFileSync(PAGE, 'utf8');
const earlier = options.write ? TABLE.exec(page)[0].trim().split('\n').slice(2).map(cellsOf) : [];
const rows = new Map(earlier.map(([name, ...cells]) => [name, cells]));

for (const backend of options.backend) {
  const column = backendNames.indexOf(backend);
  if (column < 0) throw new Error(`There is no backend ${backend}.`);
  console.log(`\nOn ${backend}`);
  for (const [name, statuses] of Object.entries(runOn(backend))) {
    rows.set(name, (rows.get(name) ?? backendNames.map(() => 'not run')).with(column, cellOf(statuses)));
  }
}

const header = ['Package', ...backendNames];
const body = [...rows.keys()].sort().map((name) => [name, ...rows.get(name)]);
const lines = [header, header.map(() => '-'), ...body].map((cells) => `| ${cells.join(' | ')} |`);
const table = await format(lines.join('\n'), { parser: 'markdown' });
console.log(`\n${table}`);
if (options.write) writeFileSync(PAGE, page.replace(TABLE, `${table}\n`));
