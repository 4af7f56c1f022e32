import { signal } from '@preact/signals';
import {
  type Reading,
  parseReading,
  parseSpheres,
  parseVerdicts,
  pointsOfSphere,
} from '@tomokit/annotations';
import { aboutFile, groupBy } from '@tomokit/volume/internal';
import { dicomStart, volumeExtension } from '@tomokit/volume-io/internal';
import { downloadStem, downloadWork } from './download.js';
import { hasDraft } from './drafts.js';
import type { CaseSource, WorkStore } from './source.js';
import { noteOfOthers } from './work.js';

/** A scan among dropped files, whose names are their paths. */
export interface DroppedCase {
  readonly name: string;
  readonly scan: File[];
  readonly annotation?: File;
  readonly verdicts?: File;
}

const slicerEnding = /\.mrk\.json$/i;
const annotationEnding = /\.(mrk\.json|fcsv)$/i;
/** A table may be anything, so it counts only under a scan's name. */
const pointsEnding = /\.(mrk\.json|f?csv)$/i;
const verdictsEnding = /\.verdicts\.json$/i;
const voxelsEnding = /\.(img|z?raw)(\.gz)?$/i;

const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
const baseOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const isReading = (path: string): boolean => baseOf(folderOf(path)) === 'tomokit-readings';

async function holdsDicom(files: readonly File[]): Promise<boolean> {
  for (const file of files) {
    if (voxelsEnding.test(file.name) || /^DICOMDIR$/i.test(baseOf(file.name))) continue;
    if (dicomStart(new Uint8Array(await file.slice(0, 132).arrayBuffer()))) return true;
  }
  return false;
}

/** Each volume file and each folder of DICOM, by its path without an extension. */
async function findScans(files: readonly File[]): Promise<{ path: string; scan: File[] }[]> {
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

/** The only annotation and the only verdicts among the files, where there are such. */
export function loneCompanions(files: readonly File[]): Pick<DroppedCase, 'annotation' | 'verdicts'> {
  const [annotation, verdicts] = [annotationEnding, verdictsEnding].map((ending) => {
    const found = files.filter(({ name }) => ending.test(name) && baseOf(name) !== 'detections.mrk.json');
    return found.length === 1 ? found[0] : undefined;
  });
  return { ...(annotation && { annotation }), ...(verdicts && { verdicts }) };
}

/**
 * Files pair with a scan by its name: beside it, or in any folder if no other scan has that name. A scan that is
 * alone in its folder also takes the `F` file there, and a reading named after the folder.
 */
export async function sortDropped(all: readonly File[]): Promise<DroppedCase[]> {
  const files = all.filter(({ name }) => !baseOf(name).startsWith('.'));
  const scans = await findScans(files);
  const aloneBy = (keyOf: (path: string) => string) =>
    new Set(groupBy(scans, ({ path }) => keyOf(path)).flatMap((some) => (some.length === 1 ? some : [])));
  const [unique, alone] = [aloneBy(baseOf), aloneBy(folderOf)];
  // As in a data set, a reading counts before any other annotation.
  const rank = ({ name }: File): number => (isReading(name) ? 0 : slicerEnding.test(name) ? 1 : 2);
  const kinds = [pointsEnding, verdictsEnding].map((ending) =>
    files
      .filter(({ name }) => ending.test(name))
      .sort((a, b) => rank(a) - rank(b))
      .map((file) => ({ file, stem: file.name.replace(ending, '') })),
  );
  const lone = scans.length === 1 ? loneCompanions(files) : {};
  return scans.map((found) => {
    const [name, folder] = [unique.has(found) ? baseOf(found.path) : found.path, folderOf(found.path)];
    const belongs = (stem: string): boolean =>
      stem === found.path ||
      baseOf(stem) === downloadStem(name) ||
      (alone.has(found) && (stem === `${folder}/F` || (isReading(stem) && baseOf(stem) === baseOf(folder))));
    const [annotation = lone.annotation, verdicts = lone.verdicts] = kinds.map(
      (kind) => kind.find(({ stem }) => belongs(stem))?.file,
    );
    return { name, scan: found.scan, annotation, verdicts };
  });
}

function readingOfPoints(text: string, caseName: string): Reading {
  const aneurysms = parseSpheres(text, { caseName }).map((one) => ({
    ...pointsOfSphere(one),
    ignored: one.ignored,
  }));
  return { aneurysms, read: aneurysms.length > 0 };
}

const parsed = async <Content>(file: File | undefined, parse: (text: string) => Content) =>
  file && aboutFile(baseOf(file.name), async () => parse(await file.text()));

function storeOf({ name, annotation, verdicts }: DroppedCase): WorkStore {
  let earlier: string | undefined;
  return {
    byDownload: true,
    async load() {
      const notes = annotation ? [`The annotation is that of ${annotation.name}.`] : [];
      let fault: string | undefined;
      const reading = await parsed(annotation, (text) => {
        if (!slicerEnding.test(annotation!.name)) return readingOfPoints(text, baseOf(name));
        const found = parseReading(text);
        notes.push(...noteOfOthers(found));
        earlier = text;
        return { aneurysms: found.aneurysms, read: found.read };
      }).catch((error: Error) => void (fault = error.message));
      const given = await parsed(verdicts, parseVerdicts).catch(
        (error: Error) => void notes.push(error.message),
      );
      return { work: { aneurysms: [], read: false, ...reading, verdicts: given ?? [] }, notes, fault };
    },
    save: (work, saved) => downloadWork(name, work, saved, earlier),
  };
}

export function droppedCase(dropped: DroppedCase): CaseSource {
  return {
    name: dropped.name,
    isDropped: true,
    read: signal(false),
    unsaved: signal(hasDraft(dropped.name)),
    open: () => Promise.resolve({ scan: dropped.scan, store: storeOf(dropped) }),
  };
}
