import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** A failure that its message explains. */
export class ReleaseError extends Error {}

function run(title, file, args, { capture, mayFail, env } = {}) {
  const { error, status, stdout } = spawnSync(file, args, {
    env: { ...process.env, ...env },
    stdio: ['inherit', capture ? 'pipe' : 'inherit', 'inherit'],
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (error) throw new ReleaseError(`${title} could not start: ${error.message}`);
  if (status !== 0 && !mayFail) throw new ReleaseError(`${title} failed.`);
  return stdout?.trim();
}

export const git = (args, options) => run(`git ${args[0]}`, 'git', args, options);

/** On Windows `npm` is a batch file, which takes a shell, so this starts npm's own script. */
export function npm(args, options) {
  const script = process.env.npm_execpath;
  if (!script) throw new ReleaseError('Start this with `npm run release`.');
  return run(`\`npm ${args.slice(0, 2).join(' ')}\``, process.execPath, [script, ...args], options);
}

export function changeset(command) {
  const script = fileURLToPath(import.meta.resolve('@changesets/cli/bin.js'));
  run(`changeset ${command}`, process.execPath, [script, command]);
}
