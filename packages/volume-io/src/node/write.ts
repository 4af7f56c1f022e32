import { basename } from 'node:path';
import { type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import type { EncodeOptions, FileParts, WriteOptions } from '../file-parts.js';
import { writeFilesAtomically } from './files.js';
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

async function* joined({ plain, zipped }: FileParts): AsyncGenerator<Uint8Array> {
  yield* plain;
  if (zipped.length > 0) yield* gzipInParallel(zipped);
}

/**
 * Writes atomically, in the format that the name asks for, with none of the source's free text. NIfTI keeps
 * the source's qform and sform. The data is not copied: leave it unchanged until the promise settles.
 */
export function writeVolume(
  path: string,
  volume: Volume | LabelMap,
  options: WriteOptions = {},
): Promise<void> {
  return aboutFile(path, async () => {
    const { fileParts } = await import('../file-parts.js');
    const dataPath = writtenFiles(path).at(1);
    const parts = fileParts(volume, { ...options, ...kindOf(path) }, dataPath && basename(dataPath));
    const voxels = dataPath ? [[dataPath, parts.plain.pop()!] as const] : [];
    await writeFilesAtomically([...voxels, [path, joined(parts)]]);
  });
}
