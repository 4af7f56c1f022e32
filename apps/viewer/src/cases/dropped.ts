import { signal } from '@preact/signals';
import {
  type Reading,
  parseReading,
  parseSpheres,
  parseVerdicts,
  pointsOfSphere,
} from '@tomokit/annotations';
import { aboutFile, groupBy } from '@tomokit/volume';
import { dicomStart, volumeExtension } from '@tomokit/volume-io';
import { downloadWork } from './download.js';
import { hasDraft } from './drafts.js';
import type { CaseSource, WorkStore } from './source.js';

/** A scan among dropped files, whose names are their paths. */
export interface DroppedCase {
  readonly name: string;
  readonly scan: File[];
  readonly annotation?: File;
  readonly verdicts?: File;
}

const slicerEnding = /\.mrk\.json$/i;
const annotationEnding = /\.(mrk\.json|fcsv)$/i;
const verdictsEnding = /\.verdicts\.json$/i;
const voxelsEnding = /\.(img|z?raw)(\.gz)?$/i;

const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
const baseOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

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

/** Annotations pair with a scan by name: beside it, or in any folder if no other scan has that name. */
export async function sortDropped(all: readonly File[]): Promise<DroppedCase[]> {
  const files = all.filter(({ name }) => !baseOf(name).startsWith('.'));
  const scans = await findScans(files);
  const namesakes = groupBy(scans, ({ path }) => baseOf(path));
  const unique = new Set(namesakes.filter(({ length }) => length === 1).flat());
  const byEnding = [slicerEnding, annotationEnding, verdictsEnding].map((ending) => ({
    ending,
    candidates: files.filter(({ name }) => ending.test(name)),
  }));
  return scans.map((found) => {
    const nameOf = unique.has(found) ? baseOf : (path: string) => path;
    const name = nameOf(found.path);
    const [slicer, other, verdicts] = byEnding.map(({ ending, candidates }) =>
      candidates.find((file) => nameOf(file.name.replace(ending, '')) === name),
    );
    const named = slicer ?? other;
    const lone = scans.length === 1 ? loneCompanions(files) : {};
    return {
      name,
      scan: found.scan,
      annotation: named ?? lone.annotation,
      verdicts: verdicts ?? lone.verdicts,
    };
  });
}

function readingOfPoints(text: string): Reading {
  const aneurysms = parseSpheres(text).map((one) => ({ ...pointsOfSphere(one), ignored: one.ignored }));
  return { aneurysms, read: aneurysms.length > 0 };
}

function storeOf({ name, annotation, verdicts }: DroppedCase): WorkStore {
  let earlier: string | undefined;
  return {
    byDownload: true,
    async load() {
      const notes = annotation ? [`The annotation is that of ${annotation.name}.`] : [];
      async function parsed<Content>(file: File | undefined, parse: (text: string) => Content) {
        try {
          return file && (await aboutFile(baseOf(file.name), async () => parse(await file.text())));
        } catch (error) {
          notes.push(`${(error as Error).message}. A download will hold nothing of it.`);
          return undefined;
        }
      }
      const reading = await parsed(annotation, (text) => {
        if (!slicerEnding.test(annotation!.name)) return readingOfPoints(text);
        const { aneurysms, read } = parseReading(text);
        earlier = text;
        return { aneurysms, read };
      });
      const given = (await parsed(verdicts, parseVerdicts)) ?? [];
      return { work: { aneurysms: [], read: false, ...reading, verdicts: given }, notes };
    },
    save: (work, saved) => downloadWork(name, work, saved, earlier),
  };
}

export function droppedCase(dropped: DroppedCase): CaseSource {
  return {
    name: dropped.name,
    read: signal(false),
    unsaved: signal(hasDraft(dropped.name)),
    open: () => Promise.resolve({ scan: dropped.scan, store: storeOf(dropped) }),
  };
}
