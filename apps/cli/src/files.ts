import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { TomokitError } from '@tomokit/volume';

/** Equal for two paths of one file, through links and whatever letter case the file system ignores. */
export function fileIdentity(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return resolve(path);
  }
}

/** Throws if writing or removing `outputs` would touch one of `inputs`. */
export function protectInputs(inputs: readonly string[], outputs: readonly string[]): void {
  const identities = new Set(inputs.map(fileIdentity));
  const file = outputs.find((output) => identities.has(fileIdentity(output)));
  if (file === undefined) return;
  throw new TomokitError('bad-argument', 'this is an input, and would be overwritten: write elsewhere', {
    file,
  });
}
