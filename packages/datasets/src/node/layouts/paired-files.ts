import { groupBy } from '@tomokit/volume/internal';
import { caseName, isDicomFolder, isVolumePath } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { type Case, type Split, nameKey } from '../../dataset.js';
import { abdomenNames } from '../../default-numbering.js';
import { warnOf } from '../../findings.js';
import { splitNamed } from '../../splits.js';
import { type Item, isVolume, listFolder } from '../folders.js';
import { isPointsPath } from '../lesions.js';
import { type Layout, listingOf } from './layout.js';

export const abdomenLayout = 'the AbdomenCT-1K layout';
const scanFolder = /^(images?|volumes?|scans?)$|^AbdomenCT.*Image/i;
const referenceFolder = /^(labels?|segmentations?|masks?|annotations?|points)$|^AbdomenCT.*Mask/i;
const referenceEnding = /[_-](seg|segmentation|mask|labels?)$/i;
const scanEnding = /[_-](ct|tof|image|img|scan|volume)$/i;
const firstChannel = /_0000(?=(_\d)?$)/;
const abdomenLabel = /^Case_\d{5}(_\d)?$/;

/** Whether a folder's name, such as `images` or `labels`, means a kind of file rather than a patient. */
export const sortsFiles = (name: string): boolean => scanFolder.test(name) || referenceFolder.test(name);

function stemOf({ name, isFolder }: Item): string {
  if (isFolder) return name;
  return isVolumePath(name) ? caseName(name) : name.replace(/(\.mrk|\.seg)?\.\w+$/i, '');
}

/** Scans and references lie in folders of their own, or side by side and told apart by name. */
async function sortFiles(items: readonly Item[]): Promise<{ scans: Item[]; references: Item[] }> {
  const within = async (pattern: RegExp) =>
    (
      await Promise.all(items.filter(({ name }) => pattern.test(name)).map(({ path }) => listFolder(path)))
    ).flat();
  const references = (await within(referenceFolder)).filter(
    (item) => item.isFolder || isVolume(item) || isPointsPath(item.name) || /\.dcm$/i.test(item.name),
  );
  const marked = new Set(
    references.flatMap((item) => [stemOf(item), stemOf(item).replace(referenceEnding, '')]),
  );
  const apart = await within(scanFolder);
  // Folders are scans only beside references: alone they may be the series of one DICOM study.
  const takesFolders = apart.some(({ name, isFolder }) => isFolder && marked.has(name));
  const scans = apart.filter((item) => isVolume(item) || (item.isFolder && takesFolders));
  const isDicom = items.some(
    ({ name, isFolder }) => !isFolder && /\.(dcm|ima|\d+)$|^(\w*\d|DICOMDIR)$/i.test(name),
  );
  const loose = scans.length > 0 || isDicom ? [] : items.filter(isVolume);
  for (const item of loose.length > 0 ? items : [])
    if (item.isFolder && (await isDicomFolder(item.path))) loose.push(item);
  const stems = new Set(loose.map(stemOf));
  for (const item of loose) {
    const stem = stemOf(item);
    const isReference =
      /\.seg\.nrrd$/i.test(item.name) ||
      referenceEnding.test(stem) ||
      (abdomenLabel.test(stem) && stems.has(stem.replace(/(_\d)?$/, '_0000$1')));
    (isReference ? references : scans).push(item);
  }
  const points = items.filter(
    (item) => isPointsPath(item.name) && stems.has(stemOf(item)) && !/(?<!\.mrk)\.json$/i.test(item.name),
  );
  return { scans, references: [...references, ...points] };
}

/** SCONet's `train.lst`, `val.lst` and `test.lst`, or the same as `.txt`, which name one scan a line. */
async function readLists(items: readonly Item[]): Promise<[name: string, split: Split][]> {
  const lists = items.map(async ({ name, path }): Promise<[string, Split][]> => {
    const split = /\.(lst|txt)$/.test(name) && splitNamed(name.slice(0, -4));
    const lines = split ? (await readText(path)).split(/[\r\n]+/).flatMap((line) => line.trim() || []) : [];
    return split
      ? lines.map((line) => [isVolumePath(line) ? caseName(line.replaceAll('\\', '/')) : line, split])
      : [];
  });
  return (await Promise.all(lists)).flat();
}

/** Scans and references that share a name, as AbdomenCT-1K and SCONet have them; or scans alone. */
export const pairedFiles: Layout = async (_, items) => {
  const { scans, references } = await sortFiles(items);
  const hasChannel = scans.every((scan) => firstChannel.test(stemOf(scan)));
  const nameOf = (stem: string): string => (hasChannel ? stem.replace(firstChannel, '') : stem);
  // `a_ct` pairs with `a_label`, unless there is an `a_tof` too.
  const isAlone = new Set(scans.map((scan) => stemOf(scan).replace(scanEnding, ''))).size === scans.length;
  function keyOf(stem: string): string {
    const bare = nameOf(stem.replace(referenceEnding, ''));
    return nameKey(isAlone ? bare.replace(scanEnding, '') : bare);
  }
  const keyOfItem = (item: Item): string => keyOf(stemOf(item));
  const unused = new Map(groupBy(references, keyOfItem).map((items) => [keyOfItem(items[0]), items]));
  const lists = await readLists(items);
  const splits = new Map<string, Split>();
  // A scan in two lists is held out.
  for (const [name, split] of lists)
    if (split !== 'train' || !splits.has(keyOf(name))) splits.set(keyOf(name), split);
  const isAbdomen = hasChannel && scans.every((scan) => abdomenLabel.test(nameOf(stemOf(scan))));

  const cases = scans.map((scan): Case => {
    const [name, key] = [nameOf(stemOf(scan)), keyOfItem(scan)];
    const own = unused.get(key) ?? [];
    const [points, mask] = [true, false].map((kind) => own.find((item) => isPointsPath(item.name) === kind));
    unused.set(
      key,
      own.filter((item) => item !== points && item !== mask),
    );
    const entry = { name, image: scan.path, label: mask?.path, split: splits.get(key) };
    return isAbdomen
      ? { ...entry, patient: name.slice(0, 10), labelNames: abdomenNames, labelNamesFrom: abdomenLayout }
      : { ...entry, annotation: (points ?? mask)?.path };
  });
  const keys = new Set(scans.map(keyOfItem));
  return listingOf(isAbdomen ? 'AbdomenCT-1K' : 'paired files', cases, [
    ...warnOf(
      [...unused.values()].flat().map(({ name }) => name),
      'unpaired',
      'these files are not used, as no scan of their name needs one',
    ),
    ...warnOf(
      lists.flatMap(([name]) => (keys.has(keyOf(name)) ? [] : name)),
      'no-scan',
      'these scans are listed, but not there',
    ),
  ]);
};
