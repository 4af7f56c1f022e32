import { spheresFromMask } from '@tomokit/annotations';
import { saysIgnore } from '@tomokit/annotations/internal';
import { type Grid, type LabelMap, labelMapOn } from '@tomokit/volume';
import type { Case } from '../dataset.js';
import { type Lesions, joined } from '../lesions.js';
import { placeOnScan } from '../place-on-scan.js';
import { renumber } from '../renumber.js';
import { namesOfLayer, openLabelFile } from './label-files.js';

export const namesAneurysm = (name: string): boolean => /aneurysm|an[eé]vr[iy]sme/i.test(name);

const [aneurysm, ignored] = [1, 2];

/** Among several names, those that say aneurysm are the aneurysms. If none does, all but the vessels are. */
function kindOf(name: string, all: readonly string[]): number {
  if (saysIgnore(name)) return ignored;
  const isSaid = (other: string) => !saysIgnore(other) && (namesAneurysm(other) || /^sacs?$/i.test(other));
  if (all.some(isSaid)) return Number(isSaid(name));
  return /^(background|vessels?|arter(y|ies)|brain)$/i.test(name.trim()) ? 0 : aneurysm;
}

function maskOf(map: LabelMap, kind: number): LabelMap<Uint8Array> | undefined {
  const { data } = map;
  if (!data.includes(kind)) return undefined;
  const mask = new Uint8Array(data.length);
  for (let i = data.indexOf(kind); i < data.length; i++) if (data[i] === kind) mask[i] = 1;
  return labelMapOn(map, mask);
}

/** Each connected part is a lesion. A mask that nothing names has 1 or 255 for them. */
export async function readMask(file: string, scan: Grid, { labelNames, resample }: Case): Promise<Lesions> {
  const layers = await openLabelFile(file, labelNames);
  const all = layers.flatMap(namesOfLayer);
  let lesions = joined([]);
  for (const layer of layers) {
    const { labels: map, findings } = placeOnScan(await layer.read(), scan, { ...layer, resample });
    const names = layer.names ?? { [map.data.includes(255) && !map.data.includes(1) ? 255 : 1]: 'aneurysm' };
    const labels = renumber(map, names, (name) => kindOf(name, all));
    const [mask, ignoredMask] = [maskOf(labels, aneurysm), maskOf(labels, ignored)];
    const [found, excused] = [mask, ignoredMask].map((voxels) => (voxels ? spheresFromMask(voxels) : []));
    lesions = joined([lesions, { aneurysms: found, ignored: excused, mask, ignoredMask, findings }]);
  }
  return lesions;
}
