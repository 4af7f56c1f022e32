import { spheresFromMask } from '@tomokit/annotations';
import { saysIgnore } from '@tomokit/annotations/internal';
import { type Grid, type LabelMap, TomokitError, labelMapOn } from '@tomokit/volume';
import type { Case } from '../dataset.js';
import { someOf } from '../findings.js';
import { type Lesions, joined } from '../lesions.js';
import { placeOnScan } from '../place-on-scan.js';
import { renumber } from '../renumber.js';
import { type Given, namesOfLayer, openLabelFile } from './label-files.js';

export const namesAneurysm = (name: string): boolean =>
  /aneurysm|an[eé]vr[iy]sme/i.test(name) && !/parent|(^|[ _-])(no|non|not)[ _-]?an/i.test(name);

const [aneurysm, ignored] = [1, 2];

const isNoLesion = (name: string): boolean => /^(background|vessels?|arter(y|ies)|brain)$/i.test(name.trim());
const isSaid = (name: string): boolean =>
  !saysIgnore(name) && (namesAneurysm(name) || /^(sacs?|u?ias?)[ _-]?\d*$/i.test(name));
const isNeutral = (name: string): boolean =>
  /^(segment(ation)?|lesions?|label|mask|foreground|target|roi|untreated|(un)?ruptured)?[ _-]?\d*$/i.test(
    name,
  );

/** Classifies a label. If any is named as an aneurysm, only those count; else generic names like `mask`. */
function kindOf(name: string, all: readonly string[]): number {
  if (saysIgnore(name)) return ignored;
  if ([name, ...all].some(isSaid)) return Number(isSaid(name));
  if (isNoLesion(name) || isNeutral(name)) return Number(isNeutral(name));
  throw new TomokitError(
    'bad-input',
    `none of its labels (${someOf([...new Set(all)])}) is named aneurysm. If one marks them, give it that name: rename the segment, or use --labels (--pred-labels for a prediction)`,
  );
}

function maskOf(map: LabelMap, kind: number): LabelMap<Uint8Array> | undefined {
  const { data } = map;
  if (!data.includes(kind)) return undefined;
  const mask = new Uint8Array(data.length);
  for (let i = data.indexOf(kind); i < data.length; i++) if (data[i] === kind) mask[i] = 1;
  return labelMapOn(map, mask);
}

/** Reads a mask's connected components as lesions. Without label names, lesions have the value 1 or 255. */
export async function readMask(
  file: string,
  scan: Grid,
  entry: Pick<Case, 'resample' | 'label'> & Given,
): Promise<Lesions> {
  const layers = await openLabelFile(file, entry);
  const all = layers.flatMap(namesOfLayer);
  // If the case also has an organ map, the data set's label names describe that map, and not this mask.
  const namesOrgans = (entry.label ?? file) !== file && !all.some(isSaid);
  let lesions = joined([]);
  for (const layer of layers) {
    const { labels: map, findings } = placeOnScan(await layer.read(), scan, {
      mayBeCropped: layer.isSlicer,
      resample: entry.resample,
    });
    const names = (namesOrgans && !layer.isSlicer ? undefined : layer.names) ?? {
      [map.data.includes(255) && !map.data.includes(1) ? 255 : 1]: 'aneurysm',
    };
    const labels = renumber(map, { ...layer, names }, (name) => kindOf(name, all));
    const [mask, ignoredMask] = [maskOf(labels, aneurysm), maskOf(labels, ignored)];
    const [found, excused] = [mask, ignoredMask].map((voxels) => (voxels ? spheresFromMask(voxels) : []));
    lesions = joined([
      lesions,
      { aneurysms: found, ignored: excused, mask, ignoredMask, findings },
      { findings: [...(layer.findings ?? [])] },
    ]);
  }
  return lesions;
}
