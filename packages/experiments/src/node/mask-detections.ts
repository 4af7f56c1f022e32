import type { Case, LabelNames } from '@tomokit/datasets';
import { namedLayers, namesOfLayer, readMask } from '@tomokit/datasets/node/internal';
import {
  type Grid,
  type LabelMap,
  type WorldPoint,
  connectedComponents,
  labelMapOn,
  reorientLike,
} from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import { predictionFlag as flag } from './predicted-labels.js';

/** The centroids of the components of ADAM's `result.nii.gz`, whose voxels count above 0.5 and outside `treated`. */
export function readAdamMask(
  path: string,
  scan: Grid,
  { prefer }: Case,
  treated?: LabelMap,
): Promise<WorldPoint[]> {
  return aboutFile(path, async () => {
    const volume = reorientLike(await readVolume(path, { prefer }), scan);
    const mask = new Uint8Array(volume.data.length);
    for (let i = 0; i < mask.length; i++) if (volume.data[i] > 0.5 && !treated?.data[i]) mask[i] = 1;
    return connectedComponents(labelMapOn(volume, mask)).components.map(({ centroid }) => centroid);
  });
}

/** The centroids of a label map's components, as from nnU-Net. Vessel and treated labels are left out. */
export async function readLabelledMask(
  path: string,
  scan: Grid,
  entry: Case,
  given?: LabelNames,
): Promise<WorldPoint[]> {
  const { prefer, resample, image } = entry;
  const isNamed = (await namedLayers(path, { prefer, resample, image })).flatMap(namesOfLayer).length > 0;
  const labelNames = given ?? (isNamed ? undefined : entry.labelNames);
  const { aneurysms } = await readMask(path, scan, { labelNames, flag, prefer, resample, image });
  return aneurysms.map(({ centre }) => centre);
}
