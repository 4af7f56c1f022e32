import { execFile } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

export const root = join(import.meta.dirname, '../..');

export const envWithout = (pattern, env = process.env) =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !pattern.test(name)));

/** What a user's terminal has: nothing of vitest's, and none of this checkout's programs. */
export const userEnv = {
  ...envWithout(/^(path|node_env|node_path|vitest.*|npm_config_local_prefix)$/i),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
};

/** Gives `{ stdout, stderr }`, or rejects with both in the message. */
export const run = (cwd, file, args, env = userEnv) =>
  promisify(execFile)(file, args, { cwd, env, maxBuffer: Infinity }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });

export const npm = (cwd, args, env) => run(cwd, process.execPath, [process.env.npm_execpath, ...args], env);

export const git = async (cwd, args, env) => (await run(cwd, 'git', args, env)).stdout.trim();

/** A project with no dependencies, which asks `registry` for tomokit and npm's usual one for the rest. */
export function emptyProject({ scratch, registry }) {
  const folder = mkdtempSync(join(scratch, 'étude de Zoë '));
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');
  writeFileSync(join(folder, '.npmrc'), `@tomokit:registry=${registry}\naudit=false\nfund=false\n`);
  return folder;
}
