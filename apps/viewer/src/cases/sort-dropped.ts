// Which dropped files are scans, and which go with which.
import { groupBy } from '@tomokit/volume/internal';
import { companionKind, dicomStart, volumeExtension } from '@tomokit/volume-io/internal';
import { downloadStem } from './download.js';

/** A scan among dropped files, whose names are their paths. */
export interface DroppedCase {
  readonly name: string;
  /** The scan's path, without its extension. */
  readonly path: string;
  readonly scan: File[];
  readonly annotation?: File;
  readonly verdicts?: File;
  /** Readings and verdicts named by a pseudonym. They are matched later, once the DICOM series is read. */
  readonly unnamed?: readonly File[];
  /** The files whose names mark them as its label map. */
  readonly labels?: File[];
  /** True if `labels` holds all the dropped DICOM labels, which may belong to other series. */
  readonly sharesLabels?: boolean;
  /** The files are DICOM Segmentations or RT Structure Sets. */
  readonly isLabels?: boolean;
}

export const slicerEnding = /\.mrk\.json$/i;
const annotationEnding = /\.(mrk\.json|fcsv)$/i;
/** A CSV file may hold anything, so it counts as an annotation only if it is named after a scan. */
const pointsEnding = /\.(mrk\.json|f?csv)$/i;
const verdictsEnding = /\.verdicts\.json$/i;
const pseudonymous = /(^|\/)case-[0-9a-f]{12}\.(mrk|verdicts)\.json$/;
const resultMap = /^((labels|probability|searched|sacs)\.nii\.gz|labels\.seg\.nrrd|segmentation\.dcm)$/;
const labelsEnding = /(^|[_.-])(seg|segmentation|mask|labels?)$/i;
const labelsFolder = /^(labels?|segmentations?|masks?)(T[rs])?$/i;
const scanEnding = /[_-](0000|ct|tof|image|img|scan|volume)$/i;
const voxelsEnding = /\.(img|z?raw)(\.gz)?$/i;

const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
export const baseOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const isReading = (path: string): boolean => baseOf(folderOf(path)) === 'tomokit-readings';

/** A file in `tomokit-readings` applies only to the scans under that folder's parent. */
function reaches(file: string, scan: string): boolean {
  const root = folderOf(folderOf(file));
  return !isReading(file) || root === '' || `${scan}/`.startsWith(`${root}/`);
}

export const isDicom = ({ scan }: Pick<DroppedCase, 'scan'>): boolean => !volumeExtension.test(scan[0].name);

export const isNamedAsLabels = (found: Found): boolean =>
  found.isLabels ??
  (!isDicom(found) &&
    (/\.seg\.nrrd$/i.test(found.scan[0].name) ||
      labelsEnding.test(baseOf(found.path)) ||
      labelsFolder.test(baseOf(folderOf(found.path)))));

type Found = Pick<DroppedCase, 'path' | 'scan' | 'isLabels'>;

/**
 * Pairs each scan with the label map of its name, in its folder or in a labels folder nearby. A map named
 * just `labels` or the like pairs with the only scan there.
 */
function pairLabels(found: readonly Found[]): Map<Found, Found> {
  const keyOf = ({ path }: Found) => baseOf(path).replace(labelsEnding, '').replace(scanEnding, '');
  const scans = found.flatMap((scan) => (isNamedAsLabels(scan) ? [] : { scan, key: keyOf(scan) }));
  const pairs = new Map<Found, Found>();
  for (const labels of found.filter(isNamedAsLabels)) {
    const [key, folder] = [keyOf(labels), folderOf(labels.path)];
    const isApart = labelsFolder.test(baseOf(folder));
    const [owner, another] = scans.flatMap(({ scan, key: other }) => {
      if (key !== '' && key !== other) return [];
      const own = folderOf(scan.path);
      return own === folder || (isApart && [own, folderOf(own)].includes(folderOf(folder))) ? scan : [];
    });
    if (owner && !another && !pairs.has(owner)) pairs.set(owner, labels);
  }
  return pairs;
}

async function holdsDicom(files: readonly File[]): Promise<boolean> {
  for (const file of files) {
    if (voxelsEnding.test(file.name) || /^DICOMDIR$/i.test(baseOf(file.name))) continue;
    if (dicomStart(new Uint8Array(await file.slice(0, 132).arrayBuffer()))) return true;
  }
  return false;
}

const kindOf = (file: File): Promise<ReturnType<typeof companionKind>> =>
  file
    .slice(0, volumeExtension.test(file.name) ? 0 : 1024)
    .arrayBuffer()
    .then(
      (start) => companionKind(new Uint8Array(start)),
      () => undefined,
    );

/** Each volume file and each folder of DICOM, by its path without an extension. */
async function findScans(files: readonly File[]): Promise<Found[]> {
  const scans = [];
  for (const inFolder of groupBy(files, ({ name }) => folderOf(name))) {
    const others = inFolder.filter(({ name }) => !volumeExtension.test(name));
    const voxels = others.filter(({ name }) => voxelsEnding.test(name));
    for (const file of inFolder.filter(({ name }) => volumeExtension.test(name)))
      scans.push({ path: file.name.replace(volumeExtension, ''), scan: [file, ...voxels] });
    if (await holdsDicom(others)) scans.push({ path: folderOf(others[0].name) || 'DICOM', scan: others });
  }
  return scans.sort((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }));
}

/** The annotation file and the verdicts file, each only if exactly one was dropped. */
export function loneCompanions(files: readonly File[]): Pick<DroppedCase, 'annotation' | 'verdicts'> {
  const [annotation, verdicts] = [annotationEnding, verdictsEnding].map((ending) => {
    const found = files.filter(
      ({ name }) => ending.test(name) && !/^(detections|measurements)\.mrk\.json$/.test(baseOf(name)),
    );
    return found.length === 1 ? found[0] : undefined;
  });
  return { ...(annotation && { annotation }), ...(verdicts && { verdicts }) };
}

/**
 * Files pair with a scan by its name: beside it, or in any folder if no other scan has that name. A scan that is
 * alone in its folder also takes the `F` file there, and a reading named after the folder.
 */
export async function sortDropped(all: readonly File[]): Promise<DroppedCase[]> {
  // The maps of `detect` and `segment` are no scans.
  const results = new Set(
    all.flatMap(({ name }) => (baseOf(name) === 'finished.json' ? folderOf(name) : [])),
  );
  const isResult = (name: string): boolean => results.has(folderOf(name)) && resultMap.test(baseOf(name));
  const files = all.filter(({ name }) => !baseOf(name).startsWith('.') && !isResult(name));
  const companions = await Promise.all(files.map(kindOf));
  const drawn = files.filter((_, i) => companions[i] === 'labels');
  const volumes = await findScans(files.filter((_, i) => !companions[i]));
  const labelsOf = pairLabels(volumes);
  // DICOM labels are matched to a series by their UIDs, once the series is open.
  const seriesCount = volumes.filter(isDicom).length;
  if (drawn.length > 0 && seriesCount === 0)
    volumes.push({ path: 'DICOM labels', scan: drawn, isLabels: true });
  const maps = new Set(labelsOf.values());
  const scans = volumes.filter((one) => !maps.has(one));
  const unnamed = files.filter(({ name }) => pseudonymous.test(name));
  const aloneBy = (keyOf: (path: string) => string) =>
    new Set(groupBy(scans, ({ path }) => keyOf(path)).flatMap((some) => (some.length === 1 ? some : [])));
  const [unique, alone] = [aloneBy(baseOf), aloneBy(folderOf)];
  // As in a data set, a reading takes precedence over any other annotation.
  const rank = ({ name }: File): number => (isReading(name) ? 0 : slicerEnding.test(name) ? 1 : 2);
  const kinds = [pointsEnding, verdictsEnding].map((ending) =>
    files
      .filter(({ name }) => ending.test(name))
      .sort((a, b) => rank(a) - rank(b))
      .map((file) => ({ file, stem: file.name.replace(ending, '') })),
  );
  const lone = scans.length === 1 ? loneCompanions(files) : {};
  const isOnlyReached = (stem: string): boolean =>
    scans.filter(({ path }) => baseOf(path) === baseOf(stem) && reaches(stem, path)).length === 1;
  return scans.map((found) => {
    const [name, folder] = [unique.has(found) ? baseOf(found.path) : found.path, folderOf(found.path)];
    const belongs = (stem: string): boolean =>
      stem === found.path ||
      baseOf(stem) === downloadStem(name) ||
      (isReading(stem) && baseOf(stem) === baseOf(found.path) && isOnlyReached(stem)) ||
      (alone.has(found) && (stem === `${folder}/F` || (isReading(stem) && baseOf(stem) === baseOf(folder))));
    const [annotation = lone.annotation, verdicts = lone.verdicts] = kinds.map(
      (kind) => kind.find(({ stem }) => belongs(stem) && reaches(stem, found.path))?.file,
    );
    return {
      ...found,
      // A series' folder is often called DICOM or 1, so the name keeps the folders above it.
      name: isDicom(found) ? found.path : name,
      ...{ annotation, verdicts },
      unnamed: isDicom(found) ? unnamed.filter((file) => reaches(file.name, found.path)) : [],
      labels: labelsOf.get(found)?.scan,
      ...(drawn.length > 0 &&
        isDicom(found) &&
        !found.isLabels &&
        !labelsOf.has(found) && { labels: drawn, sharesLabels: seriesCount > 1 }),
    };
  });
}
