// Builds @tensorflow/tfjs-node-gpu against conda-forge's libtensorflow (CPU build), on Linux, unless FOLDER
// already holds it. It prints the variables that make the `tensorflow` backend load from there:
//   eval "$(node tools/build-tensorflow.js [FOLDER])"
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const ADDON = '@tensorflow/tfjs-node-gpu';
const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
const folder = resolve(process.argv[2] ?? join(cache, 'tomokit/tensorflow'));
const [conda, modules, built] = ['conda', 'node_modules', 'built'].map((name) => join(folder, name));

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: folder, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${command} ${args[0]} failed${error ? `: ${error.message}` : ''}`);
}

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { recursive: true, force: true });
  symlinkSync(target, path);
}

function build() {
  if (spawnSync('micromamba', ['--version']).error) {
    fail('This needs micromamba on PATH: see "Micromamba Installation" at https://mamba.readthedocs.io');
  }
  mkdirSync(folder, { recursive: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run('micromamba', 'create', '--yes', '--quiet', '--prefix', conda, ...channel, 'libtensorflow=2.19.*=cpu*');
  // The package's own install script would download a much older libtensorflow.
  run('npm', 'install', '--prefix', folder, '--no-save', '--ignore-scripts', '--no-audit', `${ADDON}@4.22.0`);
  for (const part of ['lib', 'include']) link(join(conda, part), join(modules, ADDON, 'deps', part));
  const headers = `--nodedir=${resolve(process.execPath, '../..')}`;
  run(
    'npm',
    'explore',
    '--prefix',
    folder,
    ADDON,
    '--',
    'node-pre-gyp',
    'rebuild',
    '--build-from-source',
    headers,
  );
  writeFileSync(built, '');
}

if (process.platform !== 'linux') fail(`This script is for Linux. Elsewhere, install ${ADDON} with npm.`);
if (!existsSync(built)) build();

// A second copy of these would register every kernel again, with a warning for each.
for (const name of ['tfjs-core', 'tfjs-backend-cpu', 'tfjs-layers']) {
  link(resolve(import.meta.dirname, '../node_modules/@tensorflow', name), join(modules, '@tensorflow', name));
}

// Node loads the system's C++ library first, which may be too old for conda-forge's builds.
const variables = { NODE_PATH: modules, LD_PRELOAD: join(conda, 'lib/libstdc++.so.6') };
for (const [name, value] of Object.entries(variables)) {
  console.log(`export ${name}='${value.replaceAll("'", `'\\''`)}'`);
}
