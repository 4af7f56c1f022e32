// Writes made scans as a data set.
import { resolve } from 'node:path';
import { formatPointPairs } from '@tomokit/annotations';
import { writeManifest } from '@tomokit/datasets/node';
import { perAxis } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

/** The two points that give this sphere. */
export function pairOf({ centre, radiusMm }) {
  const end = (side) => perAxis((axis) => centre[axis] + (axis === 2 ? side * radiusMm : 0));
  return { neck: end(-1), dome: end(1) };
}

/** Writes `PATH.csv`, and in the folder `PATH` each `{ name, patient, scan, pairs }` that `made` yields. */
export async function writeCohort(path, made) {
  const cases = [];
  for await (const { name, patient, scan, pairs } of made) {
    const image = resolve(path, `${name}.nii.gz`);
    const annotation = pairs.length > 0 ? resolve(path, `${name}.csv`) : 'none';
    await writeVolume(image, scan);
    if (pairs.length > 0) await writeFileAtomically(annotation, formatPointPairs(pairs));
    cases.push({ name, image, annotation, patient });
  }
  await writeManifest(`${path}.csv`, cases);
}
