import { basename, dirname } from 'node:path';
import { type Aneurysm, parseAdamLocations, parseSpheres } from '@tomokit/annotations';
import { saysIgnore } from '@tomokit/annotations/internal';
import { type Finding, type Grid, TomokitError, applyAffine, invertAffine } from '@tomokit/volume';
import { aboutFile, note, warning } from '@tomokit/volume/internal';
import { isDicomFolder, isDicomLabels, isVolumePath, readVolumeInfo } from '@tomokit/volume-io/node';
import { dicomLabelFiles, readText } from '@tomokit/volume-io/node/internal';
import { type Case, checkCase, healthy } from '../dataset.js';
import type { LabelNames } from '../label-names.js';
import { type Lesions, allIgnored, asOneLesion, assertApart, joined } from '../lesions.js';
import { type Item, isFolder, isVolume, listFolder, pathNamed, volumeNamed } from './folders.js';
import { readMask } from './lesion-masks.js';
import { aboutCase } from './private-names.js';
import { markIn } from './readings.js';

export const adamNames: LabelNames = { 1: 'aneurysm', 2: 'treated' };

export const isPointsPath = (path: string): boolean => /\.(f?csv|tsv|txt|json)$/i.test(path);
export const isLesionMask = (item: Item): boolean =>
  isVolume(item) && /_desc-(Treated_)?Lesion_?\d+_mask\./i.test(item.name);

function assertWithin(spheres: readonly Aneurysm[], scan: Grid, name: string): void {
  const inverse = invertAffine(scan.affine);
  const outside = spheres.flatMap(({ centre }, i) => {
    const isWithin = applyAffine(inverse, centre).every(
      (index, axis) => index >= -0.5 && index <= scan.size[axis] - 0.5,
    );
    return isWithin
      ? []
      : `aneurysm ${i + 1}, at ${centre.map((mm) => mm.toFixed(1)).join(', ')}, lies outside the scan of ${name}`;
  });
  if (outside.length === 0) return;
  const fix = 'check the coordinate system (RAS or LPS), the unit, and that the points belong to this scan';
  throw new TomokitError('bad-input', [...outside.slice(0, 10), fix].join('; '));
}

async function readPoints(file: string, scan: Grid, { name, patient, image }: Case): Promise<Lesions> {
  const findings: Finding[] = [];
  const text = await readText(file);
  const isRead = markIn(file, text);
  if (isRead === false)
    throw new TomokitError('bad-input', 'these points are a draft; mark the case as read in tomokit view');
  const spheres = parseSpheres(text, {
    caseName: name,
    otherNames: [patient ?? name, image],
    onFinding: (finding) => findings.push(finding),
  });
  if (spheres.length === 0 && !isRead) {
    throw new TomokitError(
      'bad-input',
      "the file holds no points; if the scan is healthy, give none as the case's annotation",
    );
  }
  assertWithin(spheres, scan, name);
  return {
    aneurysms: spheres.filter(({ ignored }) => !ignored),
    ignored: spheres.filter(({ ignored }) => ignored),
    findings,
  };
}

/** ADAM's `location.txt` gives the spheres, in the mask's voxels; the mask gives the treated aneurysms. */
async function readAdam(list: string, mask: string | undefined, scan: Grid, entry: Case): Promise<Lesions> {
  const outlined = mask
    ? await aboutFile(mask, () => readMask(mask, scan, { labelNames: adamNames, ...entry }))
    : joined([]);
  const grid = mask ? await readVolumeInfo(mask, { prefer: entry.prefer, volume: entry.volume }) : scan;
  return aboutFile(list, async () => {
    const aneurysms = parseAdamLocations(await readText(list), grid);
    assertWithin(aneurysms, scan, entry.name);
    const counts = `it lists ${aneurysms.length} aneurysms, but the mask has ${outlined.aneurysms.length}`;
    if (aneurysms.length === 0 && outlined.mask) throw new TomokitError('bad-input', counts);
    const differs = mask && aneurysms.length !== outlined.aneurysms.length;
    return joined([
      { ...outlined, aneurysms },
      { findings: differs ? [warning('count', `location.txt: ${counts}`)] : [] },
    ]);
  });
}

const isAdamName = (name: string): boolean => /^(location\.txt|aneurysms\.nii(\.gz)?)$/i.test(name);

/** The files that loading an annotation may open. */
export async function annotationFiles(annotation: string): Promise<string[]> {
  const isAdam = isAdamName(basename(annotation));
  const items = await listFolder(isAdam ? dirname(annotation) : annotation);
  const opened = items.filter(({ name }) => !isAdam || /^(location|aneurysms)\./i.test(name));
  return [annotation, ...opened.map(({ path }) => path), ...(await dicomLabelFiles(annotation))];
}

async function readFile(file: string, scan: Grid, entry: Case): Promise<Lesions> {
  const beside = isAdamName(basename(file)) ? await listFolder(dirname(file)) : [];
  const list = /location.*\.txt$/i.test(basename(file)) ? file : pathNamed(beside, /^location\.txt$/i);
  if (list) return readAdam(list, volumeNamed(beside, /^aneurysms$/i), scan, entry);
  const isMask = isVolumePath(file) || (await isDicomLabels(file));
  return aboutFile(file, () => (isMask ? readMask : readPoints)(file, scan, entry));
}

/** Reads a file per lesion, as from Slicer or the Lausanne data set, which adds a skull-stripped scan. */
async function readFolder(folder: string, scan: Grid, entry: Case): Promise<Lesions> {
  const items = await listFolder(folder);
  const kinds = [
    ({ name }: Item) => /^location\.txt$/i.test(name),
    isLesionMask,
    (item: Item) => isVolume(item) || /\.(f?csv|mrk\.json)$/i.test(item.name),
  ];
  const files = kinds
    .map((kind) => items.filter((item) => kind(item) && item.path !== entry.image))
    .find(({ length }) => length > 0);
  if (!files && ((await isDicomLabels(folder)) || (await isDicomFolder(folder))))
    return aboutFile(folder, () => readMask(folder, scan, entry));
  if (!files) throw new TomokitError('bad-input', 'this folder holds no points or mask', { file: folder });
  let lesions = joined([]);
  for (const item of files) {
    const { name, path } = item;
    let part = await readFile(path, scan, entry);
    if (isLesionMask(item)) part = await aboutFile(path, () => asOneLesion(part));
    const marked = saysIgnore(name) ? allIgnored(part) : part;
    await aboutFile(path, () => assertApart(lesions, marked));
    lesions = joined([lesions, marked]);
  }
  return lesions;
}

/**
 * Loads a case's aneurysms, and its treated or uncertain ones. It throws for no annotation, points outside
 * the scan, or a mask on another grid (another axis order is fine). Only the scan's header is read.
 */
export async function loadLesions(entry: Case): Promise<Lesions> {
  checkCase(entry);
  const { name, image, annotation } = entry;
  if (!annotation) {
    throw new TomokitError(
      'bad-input',
      `case ${name} has no annotation, so it counts as unread; give it points or a mask, or none if it is healthy`,
    );
  }
  if (annotation === healthy) return joined([]);
  const read = (await isFolder(annotation)) ? readFolder : readFile;
  const lesions = await aboutCase(entry, async () =>
    read(annotation, await readVolumeInfo(image, { prefer: entry.prefer, volume: entry.volume }), entry),
  );
  const { length } = lesions.ignored;
  if (length > 0)
    lesions.findings.push(note('ignored', `treated or uncertain aneurysms are ignored: ${length}`));
  return lesions;
}

/** The aneurysms of `loadLesions`; none if the case is healthy. */
export async function loadAneurysms(entry: Case): Promise<Aneurysm[]> {
  return (await loadLesions(entry)).aneurysms;
}
