// The folder that `tomokit view` serves. api.ts describes its answers.
import { signal } from '@preact/signals';
import { formatReading, formatVerdicts, parseReading, parseVerdicts } from '@tomokit/annotations';
import { aboutFile } from '@tomokit/volume/internal';
import type { CaseDetails, Folder, FolderCase, StoredResult } from '../api.js';
import { downloadWork } from './download.js';
import { hasDraft } from './drafts.js';
import type { CaseSource, WorkStore } from './source.js';
import { hasSameVerdicts, isSameReading, noteOfOthers } from './work.js';

type Saved = CaseDetails['saved'];

const fileUrl = (path: string): string => `files/${path.split('/').map(encodeURIComponent).join('/')}`;

/** Throws at any failure but the `expected` one. */
async function request(url: string, init: RequestInit = {}, expected?: number): Promise<Response> {
  const response = await fetch(url, { cache: 'no-store', ...init }).catch((cause: unknown) => {
    throw new Error('tomokit view does not answer: is it still running?', { cause });
  });
  if (response.ok || response.status === expected) return response;
  throw new Error(await response.text());
}

export const fetchFile = async (path: string): Promise<File> =>
  new File([await (await request(fileUrl(path))).blob()], path);

const ask = (route: string, name: string): Promise<Response> =>
  request(`api/${route}/${encodeURIComponent(name)}`);

const fetchDetails = async ({ name }: FolderCase): Promise<CaseDetails> =>
  (await (await ask('cases', name)).json()) as CaseDetails;

export const fetchReference = async (name: string): Promise<File> =>
  new File([await (await ask('references', name)).blob()], 'reference.nii.gz');

async function fetchSaved(path: string): Promise<Saved> {
  const response = await request(fileUrl(path), {}, 404);
  return response.ok ? { text: await response.text(), etag: response.headers.get('ETag')! } : undefined;
}

/** Undefined if the file is no longer `earlier`. */
async function put(path: string, text: string, earlier: Saved): Promise<Saved> {
  const headers = new Headers(earlier ? { 'If-Match': earlier.etag } : { 'If-None-Match': '*' });
  const response = await request(fileUrl(path), { method: 'PUT', headers, body: text }, 412);
  return response.ok ? { text, etag: response.headers.get('ETag')! } : undefined;
}

function storeOf(entry: FolderCase, first: CaseDetails): WorkStore {
  const { name, saves } = entry;
  let [unused, annotation, verdicts]: [CaseDetails?, Saved?, Saved?] = [first];
  const savedVerdicts = () =>
    aboutFile(saves?.verdicts ?? '', () => (verdicts ? parseVerdicts(verdicts.text) : []));
  return {
    byDownload: !saves,
    async load() {
      const { reading, saved, fault, notes: told } = unused ?? (await fetchDetails(entry));
      const notes = [...told, ...(saved && !fault ? noteOfOthers(parseReading(saved.text)) : [])];
      [unused, annotation, verdicts] = [undefined, saved, saves && (await fetchSaved(saves.verdicts))];
      const work = { read: reading.read, aneurysms: reading.aneurysms, verdicts: [] };
      return savedVerdicts().then(
        (given) => ({ work: { ...work, verdicts: given }, notes, fault }),
        (error: Error) => ({ work, notes: [...notes, error.message], fault }),
      );
    },
    async save(work, saved) {
      if (!saves) return downloadWork(name, work, saved, annotation?.text);
      if (!isSameReading(work, saved)) {
        const written = await put(saves.annotation, formatReading(work, annotation?.text), annotation);
        if (!written) return false;
        annotation = written;
      }
      if (hasSameVerdicts(work, saved)) return true;
      // Throws rather than replace verdicts that could not be read.
      await savedVerdicts();
      const written = await put(saves.verdicts, formatVerdicts(work.verdicts), verdicts);
      verdicts = written ?? verdicts;
      return Boolean(written);
    },
  };
}

/** A browser refuses thousands of requests at once, and a DICOM series may need as many. */
const filesAtOnce = 32;

export function servedCase(entry: FolderCase): CaseSource {
  return {
    name: entry.name,
    read: signal(entry.read),
    unsaved: signal(hasDraft(entry.name)),
    problem: entry.problem,
    async open() {
      if (entry.problem) throw new Error(entry.problem);
      const details = await fetchDetails(entry);
      const scan: File[] = [];
      while (scan.length < details.files.length) {
        const next = details.files.slice(scan.length, scan.length + filesAtOnce);
        scan.push(...(await Promise.all(next.map(fetchFile))));
      }
      return { scan, store: storeOf(entry, details) };
    },
    result: async () => (await (await ask('results', entry.name)).json()) as StoredResult | null,
  };
}

/** Null if the server was given no folder, and undefined on a static host, whatever that answers. */
export async function fetchFolder(): Promise<Folder | null | undefined> {
  const response = await fetch('api/folder', { cache: 'no-store' }).catch(() => undefined);
  const type = response?.headers.get('Content-Type') ?? '';
  if (response?.ok) return type.includes('json') ? ((await response.json()) as Folder | null) : undefined;
  if (!response || [403, 404].includes(response.status) || !type.includes('text/plain')) return undefined;
  throw new Error(await response.text());
}
