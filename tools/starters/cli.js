import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';

/** Runs this repository's command line, and throws if it fails. */
export function tomokit(...words) {
  const cli = resolve(import.meta.dirname, '../../apps/cli/bin/tomokit.js');
  execFileSync(process.execPath, [cli, ...words.map(String)], { stdio: 'inherit' });
}
