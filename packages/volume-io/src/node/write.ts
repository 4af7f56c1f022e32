import { basename } from 'node:path';
import { type LabelMap, type Volume, TomokitError } from '@tomokit/volume';
import { abortable, aboutFile } from '@tomokit/volume/internal';
import type { EncodeOptions, FileParts, WriteOptions } from '../file-parts.js';
import { outgoing } from '../pieces.js';
import { type Path, toPath, writeFilesAtomically } from '@tomokit/volume/node/internal';
import { gzipInParallel } from './zlib.js';

type Kind = EncodeOptions & { readonly isDetached?: boolean };

const kinds: [ending: string, kind: Kind][] = [
  ['.nii.gz', { format: 'nifti' }],
  ['.nii', { format: 'nifti', compress: false }],
  ['.nrrd', { format: 'nrrd' }],
  ['.nhdr', { format: 'nrrd', compress: false, isDetached: true }],
  ['.mha', { format: 'metaimage' }],
  ['.mhd', { format: 'metaimage', isDetached: true }],
];

function kindOf(path: string): Kind {
  const kind = kinds.find(([ending]) => path.toLowerCase().endsWith(ending))?.[1];
  if (kind) return kind;
  const endings = kinds.map(([ending]) => ending).join(', ');
  throw new TomokitError('bad-argument', `end the name in one of ${endings}`, { file: path });
}

/** The files that `writeVolume` would write. `a.mhd` gets `a.mhd.raw`, as `a.raw` may be another header's. */
export function writtenFiles(path: string): string[] {
  return kindOf(path).isDetached ? [path, `${path}.raw`] : [path];
}

async function* joined({ plain, zipped }: FileParts, task: WriteOptions): AsyncGenerator<Uint8Array> {
  if (zipped.length === 0) return yield* outgoing(plain, task);
  yield* plain;
  yield* gzipInParallel(outgoing(zipped, task), task.runsOnly);
}

/**
 * Writes a volume atomically, in the format of the path's extension. NIfTI keeps the source's qform and
 * sform, and no free text is copied. Leave the data unchanged until the promise settles.
 */
export async function writeVolume(
  path: Path,
  volume: Volume | LabelMap,
  options: WriteOptions = {},
): Promise<void> {
  const file = toPath(path, 'the path, which comes first,');
  const write = async (): Promise<void> => {
    const { fileParts } = await import('../file-parts.js');
    const dataPath = writtenFiles(file).at(1);
    const parts = fileParts(volume, { ...options, ...kindOf(file) }, dataPath && basename(dataPath));
    const voxels = dataPath ? [[dataPath, outgoing([parts.plain.pop()!], options)] as const] : [];
    await writeFilesAtomically([...voxels, [file, joined(parts, dataPath ? {} : options)]]);
  };
  return abortable(options, () => aboutFile(file, write));
}
