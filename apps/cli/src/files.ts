import { existsSync } from 'node:fs';
import { TomokitError } from '@tomokit/volume';
import { fileIdentity } from '@tomokit/volume/node/internal';
import type { ReadOptions } from '@tomokit/volume-io/node';

/** Throws if writing or removing `outputs` would touch one of `inputs`. */
export function protectInputs(inputs: readonly string[], outputs: readonly string[]): void {
  const identities = new Set(inputs.map(fileIdentity));
  const file = outputs.find((output) => identities.has(fileIdentity(output)));
  if (file === undefined) return;
  throw new TomokitError('bad-argument', 'this is an input, and would be overwritten: write elsewhere', {
    file,
  });
}

/** The same for a scan, with every file that it consists of. */
export async function protectScan(
  scan: string,
  options: ReadOptions,
  outputs: readonly string[],
): Promise<void> {
  const { aboutScan, volumeFiles } = await import('@tomokit/volume-io/node/internal');
  await aboutScan(scan, async () => protectInputs([scan, ...(await volumeFiles(scan, options))], outputs));
}

/** Throws if one of `outputs` is there without `mark`, which the command always writes with them. */
export function protectOthersFiles(outputs: readonly string[], mark: string): void {
  const file = existsSync(mark) ? undefined : outputs.find((output) => existsSync(output));
  if (file === undefined) return;
  throw new TomokitError(
    'bad-argument',
    'this is not an earlier result, and would be overwritten: choose another --out',
    { file },
  );
}
