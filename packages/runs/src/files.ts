import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import type { Case } from '@tomokit/datasets';
import { TomokitError } from '@tomokit/volume';
import { fileIdentity, writeFileAtomically } from '@tomokit/volume/node/internal';

export const filesOf = (cases: readonly Case[]): string[] =>
  cases.flatMap(({ image, channelFiles, annotation, label }) =>
    [channelFiles ?? image, annotation ?? [], label ?? []].flat(),
  );

function refuse(file: string | undefined, message: string): void {
  if (file !== undefined) throw new TomokitError('bad-argument', message, { file });
}

/** Throws if writing or removing `outputs` would touch one of `inputs`. */
export function protectInputs(inputs: readonly string[], outputs: readonly string[]): void {
  const identities = new Set(inputs.map(fileIdentity));
  const file = outputs.find((output) => identities.has(fileIdentity(output)));
  refuse(file, 'this is an input, and would be overwritten: write elsewhere');
}

/** Throws if an output exists without the file `mark`, which tomokit always writes beside its own. */
export function protectOthersFiles(outputs: readonly string[], mark: string): void {
  const file = existsSync(mark) ? undefined : outputs.find((output) => existsSync(output));
  refuse(file, 'this is not an earlier result, and would be overwritten: choose another --out');
}

/** Writes a file, but never over a different one. `option` is the one that named it. */
export async function writeOnce(path: string, bytes: Uint8Array, option: string): Promise<void> {
  const isSame = async () => (await stat(path)).size === bytes.length && (await readFile(path)).equals(bytes);
  if (existsSync(path) && !(await isSame()))
    refuse(path, `this file exists: remove it, or choose another ${option}`);
  await writeFileAtomically(path, bytes);
}
