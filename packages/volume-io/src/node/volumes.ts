import { basename, parse } from 'node:path';
import { type LabelMap, TomokitError, type Volume, aboutFile, toLabelMap } from '@tomokit/volume';
import type { GeometryOptions } from '../nifti/geometry.js';
import { type ReadOptions, type VolumeInfo, readNifti, readNiftiInfo } from '../nifti/read.js';
import { niftiParts } from '../nifti/write.js';
import { writeFileAtomically } from './files.js';
import { gzipInParallel, plainFileChunks } from './zlib.js';

/** Whether the name ends in `.nii` or `.nii.gz`, in any letter case. */
export function isVolumePath(path: string): boolean {
  return /\.nii(\.gz)?$/i.test(path);
}

/** A file's name without its folder and extension: `scans/sub-01.v2.nii.gz` gives `sub-01.v2`. */
export function caseName(path: string): string {
  const file = basename(path);
  const { name } = parse(file.replace(/\.gz$/i, ''));
  // A name of dots alone would lead out of a results folder.
  return /^\.*$/.test(name) ? file : name;
}

/** Reads a NIfTI-1 or NIfTI-2 file, compressed or not, whatever its name. Values come scaled, and finite. */
export function readVolume(path: string, options: ReadOptions = {}): Promise<Volume> {
  return aboutFile(path, () => readNifti(plainFileChunks(path, 2 ** 20), options));
}

/** Reads a file whose values must be whole numbers from 0 up. */
export function readLabelMap(path: string, options: ReadOptions = {}): Promise<LabelMap> {
  return aboutFile(path, async () => toLabelMap(await readVolume(path, options)));
}

/** Reads the header alone, and lists what is doubtful in it. Damage to the voxels goes unseen. */
export function readVolumeInfo(path: string, options: GeometryOptions = {}): Promise<VolumeInfo> {
  return aboutFile(path, () => readNiftiInfo(plainFileChunks(path, 2 ** 10), options));
}

/**
 * Writes a `.nii` or `.nii.gz` file atomically, with the qform and sform of the volume's source and no
 * free text. The data is not copied: leave it unchanged until the promise settles.
 */
export function writeVolume(path: string, volume: Volume | LabelMap): Promise<void> {
  return aboutFile(path, () => {
    if (!isVolumePath(path)) {
      throw new TomokitError('unsupported', 'volumes are written as NIfTI: end the name in .nii.gz or .nii');
    }
    const parts = niftiParts(volume);
    return writeFileAtomically(path, /\.gz$/i.test(path) ? gzipInParallel(parts) : parts);
  });
}
