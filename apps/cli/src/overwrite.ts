import { statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Option } from '@commander-js/extra-typings';
import { type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { fileHash } from '@tomokit/volume/node/internal';
import type { WriteOptions } from '@tomokit/volume-io/node';

export const overwriteOption = new Option('--overwrite', 'replace an output that exists');

export const outputExists = (file: string): TomokitError =>
  new TomokitError('bad-argument', 'this file exists: choose another name, or replace it with --overwrite', {
    file,
  });

type Output = readonly [path: string, volume: Volume | LabelMap, options?: WriteOptions];

/**
 * Writes volumes. Without `overwrite`, it throws before writing any if an output exists with other content.
 * An identical file is no error, so a command can be repeated.
 */
export async function writeVolumes(
  outputs: readonly Output[],
  { overwrite }: { overwrite?: boolean },
): Promise<void> {
  const { writeVolume } = await import('@tomokit/volume-io/node');
  const { writtenFiles } = await import('@tomokit/volume-io/node/internal');
  for (const [path, volume, options] of overwrite ? [] : outputs) {
    const present = writtenFiles(path).filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
    if (present.length === 0) continue;
    const trial = await mkdtemp(join(tmpdir(), 'tomokit-'));
    try {
      await writeVolume(join(trial, basename(path)), volume, options);
      for (const file of present)
        if ((await fileHash(file)) !== (await fileHash(join(trial, basename(file)))))
          throw outputExists(file);
    } finally {
      await rm(trial, { recursive: true });
    }
  }
  for (const output of outputs) await writeVolume(...output);
}
