// The folder that `tomokit view` serves. api.ts describes its answers.
import { signal } from '@preact/signals';
import type { CaseDetails, CaseResults, Folder, FolderCase, SavedFiles, Saving } from '../api.js';
import { numberOf } from './channels.js';
import { request } from './connection.js';
import { downloadStem } from './download.js';
import { unsavedSignal } from './drafts.js';
import type { CaseSource, ListedChannels, ShownScan, WorkStore } from './source.js';
import { downloadWork, formatWork, readWork } from './work-files.js';
import { hasSameVerdicts, isSameReading, isSameWork } from './work.js';

const urlOf = (route: string, name: string): string => `api/${route}/${encodeURIComponent(name)}`;
const parsed = async <Answer>(content: Blob): Promise<Answer> => JSON.parse(await content.text()) as Answer;
const ask = async <Answer>(url: string): Promise<Answer> => parsed(await request(url));

export const fetchFile = async (path: string): Promise<File> =>
  new File([await request(`files/${path.split('/').map(encodeURIComponent).join('/')}`)], path);

export const fetchReference = async (name: string): Promise<File> =>
  new File([await request(urlOf('references', name))], 'reference.nii.gz');

/** Null if the server was given no folder. */
export const fetchFolder = (): Promise<Folder | null> => ask('api/folder');

function storeOf({ name, saves }: FolderCase, first: CaseDetails, scan: ShownScan): WorkStore {
  const url = urlOf('cases', name);
  let [unused, files, earlier]: [CaseDetails | undefined, SavedFiles, string?] = [first, {}];
  const download: WorkStore['download'] = (work, saved) => downloadWork(work, saved, scan, earlier);
  return {
    byDownload: !saves,
    download,
    async load() {
      const { saved, ...details } = unused ?? (await ask<CaseDetails>(url));
      const loaded = await readWork(
        { ...details, markups: saved.annotation, verdicts: saved.verdicts },
        scan,
      );
      [unused, files, earlier] = [undefined, saved, loaded.earlier];
      return loaded;
    },
    async save(work, saved) {
      if (!saves) return download(work, saved).then(() => true);
      if (isSameWork(work, saved)) return true;
      const texts = await formatWork(work, scan, earlier);
      const saving: Saving = {
        annotation: {
          etag: files.annotation?.etag,
          text: isSameReading(work, saved) ? undefined : texts.annotation,
        },
        verdicts: {
          etag: files.verdicts?.etag,
          text: hasSameVerdicts(work, saved) ? undefined : texts.verdicts,
        },
      };
      const answer = await request(url, { method: 'PUT', body: JSON.stringify(saving) }, 412);
      if (!answer) return false;
      [files, earlier] = [await parsed(answer), saving.annotation.text ?? earlier];
      return true;
    },
  };
}

/** A browser refuses thousands of requests at once, and a DICOM series may need as many. */
const filesAtOnce = 32;

async function fetchFiles(paths: readonly string[]): Promise<File[]> {
  const files: File[] = [];
  while (files.length < paths.length)
    files.push(...(await Promise.all(paths.slice(files.length, files.length + filesAtOnce).map(fetchFile))));
  return files;
}

function listedChannels({ channels, files: [first] }: CaseDetails): ListedChannels | undefined {
  if (!channels?.files) return channels;
  const { names, files } = channels;
  async function filesOf(i: number): Promise<File[]> {
    if (files[i].length > 0) return fetchFiles(files[i]);
    throw new Error(`The channel ${names[i]} is not in this folder.`);
  }
  const isNumbered = files.every(([path = ''], i) => numberOf(path) === i);
  return { names, apart: { main: files.findIndex(([path]) => path === first), isNumbered, filesOf } };
}

export function servedCase(entry: FolderCase): CaseSource {
  const { name, place, problem } = entry;
  return {
    ...{ name, place, problem },
    read: signal(entry.read),
    unsaved: unsavedSignal(place, name),
    flag: signal(entry.flag),
    async open() {
      if (problem) throw new Error(problem);
      const details = await ask<CaseDetails>(urlOf('cases', name));
      return {
        files: await fetchFiles(details.files),
        channels: listedChannels(details),
        prefer: details.prefer,
        stem: () => downloadStem(details.name),
        store: (scan) => storeOf(entry, details, scan),
      };
    },
    results: () => ask<CaseResults>(urlOf('results', name)),
  };
}
