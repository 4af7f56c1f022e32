import { batch, effect, signal } from '@preact/signals';
import { channelFiles, channelsOf } from '../cases/channels.js';
import { unreachable } from '../cases/connection.js';
import { openDrafts } from '../cases/drafts.js';
import { startSession } from '../cases/session.js';
import type { CaseSource, ShownScan } from '../cases/source.js';
import { assertAllMarked } from '../cases/work.js';
import type { ScanApi, ScanOptions } from '../workers/scan.worker.js';
import { type Thread, startThread } from '../workers/threads.js';
import { messageOf, showError } from './alert.js';
import { packResult, showKeptResult } from './kept-results.js';
import { overlayLabels } from './label-maps.js';
import { assertNotHalfMarked, marking, session, showSession } from './marking.js';
import { showResult } from './results.js';
import { progress, stopRun } from './run.js';
import { showStoredResult, storedResults } from './stored-results.js';
import { type OpenScan, scan, showScan } from './view.js';

export const cases = signal<readonly CaseSource[]>([]);
/** The open case. Its scan is still loading until `scan` or `failure` is set. */
export const current = signal<CaseSource>();
export const failure = signal<string>();

const unseenAnnotation =
  'This case has an annotation that could not be shown. Mark it as having no aneurysm all the same?';
const stopsModel = 'The model is still running on this scan. Stop it, and open the other?';
const failedFlag = 'cannot be opened';

let reader: Thread<ScanApi> | undefined;
let opening = Promise.resolve();
let lastAsked: ScanOptions | undefined;
/** The options that each case was last opened with, such as its DICOM series. */
const optionsOf = new WeakMap<CaseSource, ScanOptions>();
/** Pending saves, by `place`. A case is reopened only after its saves have ended. */
const lastSaves = new Map<string, Promise<unknown>>();

/** What a reload returns to. It holds only hashes and numbers, since the browser writes it to disk. */
interface Bookmark {
  readonly place?: string;
  readonly stop?: number;
}

export const bookmark = (): Bookmark => (history.state as Bookmark | null) ?? {};
export const setBookmark = (change: Bookmark): void => history.replaceState({ ...bookmark(), ...change }, '');

function startReader(onCrash: (error: Error) => void): Thread<ScanApi> {
  const worker = new Worker(new URL('../workers/scan.worker.ts', import.meta.url), { type: 'module' });
  return startThread(worker, (error = unreachable()) => onCrash(error));
}

const shownScan = ({ stem, worker }: OpenScan): ShownScan => ({
  stem,
  identity: () => worker.identity(),
  is: (named) => worker.hasId(named),
});

async function showResults(source: CaseSource, owner: OpenScan): Promise<void> {
  if (await showKeptResult(owner)) return;
  if (source.labels) return void (await overlayLabels(owner, source.labels, !source.sharesLabels));
  const found = await source.results?.();
  if (!found || scan.value !== owner) return;
  [storedResults.value, source.flag.value] = [found, found.flag];
  if (found.own) await showStoredResult(owner, found.own);
}

async function load(source: CaseSource, thread: Thread<ScanApi>, options: ScanOptions): Promise<void> {
  const { name, place } = source;
  await lastSaves.get(place);
  const opened = await source.open();
  const facts = await thread.api.open(opened.files, { ...options, prefer: opened.prefer });
  const [key, stem] = [place + facts.fingerprint, opened.stem(facts.dicom?.pseudonym)];
  const owner: OpenScan = {
    ...facts,
    name,
    key,
    stem,
    worker: thread.api,
    channels: channelsOf(opened.files, facts.volumes, opened.channels),
    channelFiles: (names) => channelFiles(opened.files, cases.value, names),
  };
  const drafts = await openDrafts(place, facts.fingerprint);
  const store = opened.store(shownScan(owner));
  const loaded = await store.load();
  if (reader !== thread) return;
  const started = startSession(store, loaded, drafts);
  optionsOf.set(source, options);
  if (source.flag.value === failedFlag) source.flag.value = undefined;
  // Keeps the case list up to date, even if a save ends after the reader has moved to another case.
  started.saved.subscribe(({ read }) => (source.read.value = read));
  effect(() => void (source.unsaved.value = started.isChanged.value || Boolean(started.neck.value)));
  batch(() => {
    showScan(owner);
    showSession(started);
  });
  showResults(source, owner).catch(showError);
  // Starts hashing the scan now, so that saving need not wait for it.
  void thread.api.identity();
}

/** Closes the case. Its worker is stopped once pending saves have ended and its result is packed. */
function closeCase(): void {
  const [thread, owner, saves] = [reader, scan.value, session.value?.idle()];
  if (saves) lastSaves.set(current.value!.place, saves);
  void Promise.allSettled([saves, owner && packResult(owner)]).then(() => thread?.stop());
  stopRun();
  scan.value = failure.value = storedResults.value = undefined;
  showSession(undefined);
  showResult(undefined);
}

/** `options` add to those that were last asked for. May never settle if another case is opened meanwhile. */
export function openCase(source: CaseSource, options?: ScanOptions): Promise<void> {
  if (source === current.value && !failure.value && !options) return opening;
  if (progress.value && !confirm(stopsModel)) return Promise.resolve();
  batch(() => {
    closeCase();
    current.value = source;
  });
  setBookmark({ place: source.place });
  function fail(error: unknown): void {
    if (reader === thread)
      [failure.value, source.flag.value] = [messageOf(error), source.flag.value ?? failedFlag];
  }
  const thread = (reader = startReader(fail));
  lastAsked = options ? { ...lastAsked, ...options } : optionsOf.get(source);
  return (opening = load(source, thread, lastAsked ?? {}).catch(fail));
}

export const neighbour = (steps: number): CaseSource | undefined =>
  cases.value[cases.value.indexOf(current.value!) + steps];

export async function stepCase(steps: number): Promise<void> {
  const source = neighbour(steps);
  if (source) await openCase(source);
}

/** The next unread case after the current one, wrapping round. */
export function nextUnread(): CaseSource | undefined {
  const at = cases.value.indexOf(current.value!);
  const others = [...cases.value.slice(at + 1), ...cases.value.slice(0, Math.max(0, at))];
  return others.find(({ read, problem }) => !read.value && !problem);
}

/** Marks the case as read, saves it, and goes on to the next that is unread. */
export async function finishCase(): Promise<void> {
  assertNotHalfMarked();
  const [source, own] = [current.value!, session.value!];
  const work = own.work.value;
  assertAllMarked(work);
  // The unreadable annotation may hold an aneurysm, and a reading without any would override it.
  if (own.fault.value && work.aneurysms.length === 0 && !confirm(unseenAnnotation)) return;
  if (!work.read) own.edit({ read: true });
  marking.value = undefined;
  await own.save();
  const next = nextUnread();
  if (next && current.value === source) await openCase(next);
}
