import { signal } from '@preact/signals';
import { type Reading, parseReading, parseSpheres, pointsOfSphere } from '@tomokit/annotations';
import { sampledBytes } from '@tomokit/datasets/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { hashOf } from '../workers/fingerprint.js';
import { downloadStem } from './download.js';
import { unsavedSignal } from './drafts.js';
import { type DroppedCase, baseOf, isDicom, slicerEnding } from './sort-dropped.js';
import type { CaseSource, ShownScan, WorkStore } from './source.js';
import { type WorkFiles, downloadWork, readWork } from './work-files.js';

function readingOfPoints(text: string, caseName: string): Reading {
  const aneurysms = parseSpheres(text, { caseName }).map((one) => ({
    ...pointsOfSphere(one),
    ignored: one.ignored,
  }));
  return { aneurysms, read: aneurysms.length > 0 };
}

const textOf = async (file: File) => ({ name: baseOf(file.name), text: await file.text() });

async function readAnnotation(file: File, caseName: string): Promise<Omit<WorkFiles, 'notes'>> {
  return aboutFile(baseOf(file.name), async () => {
    const markups = await textOf(file);
    if (slicerEnding.test(file.name)) return { reading: parseReading(markups.text), markups };
    return { reading: readingOfPoints(markups.text, caseName) };
  }).catch((error: Error) => ({ fault: error.message }));
}

function storeOf(dropped: DroppedCase, scan: ShownScan): WorkStore {
  const [annotation = dropped.annotation, verdicts = dropped.verdicts] = ['mrk', 'verdicts'].map((kind) =>
    dropped.unnamed?.find(({ name }) => baseOf(name) === `${scan.stem}.${kind}.json`),
  );
  let earlier: string | undefined;
  const download: WorkStore['download'] = (work, saved) => downloadWork(work, saved, scan, earlier);
  return {
    byDownload: true,
    download,
    async load() {
      const files = {
        ...(annotation && (await readAnnotation(annotation, baseOf(dropped.path)))),
        verdicts: verdicts && (await textOf(verdicts)),
        notes: annotation ? [`The annotation is that of ${annotation.name}.`] : [],
      };
      const loaded = await readWork(files, scan);
      earlier = loaded.earlier;
      return loaded;
    },
    save: (work, saved) => download(work, saved).then(() => true),
  };
}

/** Identifies a dropped case by its path and content, so another patient's files of the same names differ. */
export async function placeOf({ path, scan }: DroppedCase): Promise<string> {
  const files = scan.toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
  // A file that cannot be read is reported when its case is opened.
  return hashOf(path, await sampledBytes(files, (file) => file).catch(() => ''));
}

export function droppedCase(dropped: DroppedCase, name: string, place: string): CaseSource {
  return {
    ...{ name, place, isDropped: true, isDicom: isDicom(dropped) },
    read: signal(false),
    unsaved: unsavedSignal(place, dropped.name),
    flag: signal(),
    labels: dropped.labels,
    sharesLabels: dropped.sharesLabels,
    open: () =>
      Promise.resolve({
        files: dropped.scan,
        // A DICOM folder is often named after its patient.
        stem: (pseudonym) => pseudonym ?? downloadStem(name),
        store: (scan) => storeOf(dropped, scan),
      }),
  };
}
