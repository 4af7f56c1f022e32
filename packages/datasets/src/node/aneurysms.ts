import { type PointPair, parseSpheres, spheresFromMask } from '@tomokit/annotations';
import {
  type Grid,
  type Sphere,
  TomokitError,
  aboutFile,
  applyAffine,
  invertAffine,
  reorientLike,
} from '@tomokit/volume';
import { isVolumePath, readLabelMap, readText, readVolumeInfo } from '@tomokit/volume-io/node';
import { type Case, healthy } from '../dataset.js';

/** It has a neck and a dome if it was marked by points, and not if by a mask. */
export type Aneurysm = Sphere & Partial<PointPair>;

async function spheresOfMask(path: string, scan: Grid): Promise<Sphere[]> {
  const mask = reorientLike(await readLabelMap(path), scan);
  const { data } = mask;
  for (let i = 0; i < data.length; i++) {
    if (data[i] <= 1 || data[i] === 255) continue;
    throw new TomokitError(
      'bad-input',
      `the mask holds the label ${data[i]}, which could be a vessel or a treated aneurysm; save it with 1 (or 255) for aneurysms and 0 elsewhere`,
    );
  }
  return spheresFromMask(mask);
}

async function spheresOfPoints(path: string, scan: Grid, caseName: string): Promise<Aneurysm[]> {
  const spheres = parseSpheres(await readText(path), { caseName });
  if (spheres.length === 0) {
    throw new TomokitError(
      'bad-input',
      "the file holds no points; if the scan is healthy, give none as the case's annotation",
    );
  }
  const inverse = invertAffine(scan.affine);
  for (const [i, { centre }] of spheres.entries()) {
    const index = applyAffine(inverse, centre);
    if (scan.size.every((length, axis) => index[axis] >= -0.5 && index[axis] <= length - 0.5)) continue;
    throw new TomokitError(
      'bad-input',
      `aneurysm ${i + 1}, at ${centre.map((mm) => mm.toFixed(1)).join(', ')}, lies outside the scan of ${caseName}; points must be in RAS millimetres, not LPS or voxel indices`,
    );
  }
  return spheres;
}

/**
 * A case's aneurysms; none if it is healthy. An unread case is an error, and so are points outside the scan
 * and a mask on another grid (another axis order is fine). Only the scan's header is read.
 */
export async function loadAneurysms({ name, image, annotation }: Case): Promise<Aneurysm[]> {
  if (!annotation) {
    throw new TomokitError(
      'bad-input',
      `case ${name} has no annotation, so it counts as unread; give it points or a mask, or none if it is healthy`,
    );
  }
  if (annotation === healthy) return [];
  const scan = await readVolumeInfo(image);
  return aboutFile(annotation, () =>
    isVolumePath(annotation) ? spheresOfMask(annotation, scan) : spheresOfPoints(annotation, scan, name),
  );
}
