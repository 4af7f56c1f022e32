import { batch, signal } from '@preact/signals';
import type { FilesOptions } from '@tomokit/volume-io/browser';
import { draftKey } from '../cases/drafts.js';
import { startSession } from '../cases/session.js';
import type { CaseSource } from '../cases/source.js';
import { assertAllMarked } from '../cases/work.js';
import type { ScanApi } from '../workers/scan.worker.js';
import { type Thread, startThread } from '../workers/threads.js';
import { messageOf, showError } from './alert.js';
import { chosenMark, marking, session } from './marking.js';
import { showResult } from './results.js';
import { stopRun } from './run.js';
import { showStoredResult } from './stored-results.js';
import { scan, showScan } from './view.js';

export const cases = signal<readonly CaseSource[]>([]);
/** Its scan is being read until `scan` or `failure` is set. */
export const current = signal<CaseSource>();
export const failure = signal<string>();

const unseenAnnotation =
  'This case has an annotation that could not be shown. Mark it as having no aneurysm all the same?';

let reader: Thread<ScanApi> | undefined;
let opening = Promise.resolve();

async function load(source: CaseSource, thread: Thread<ScanApi>, options?: FilesOptions): Promise<void> {
  const { scan: files, store } = await source.open();
  const facts = await thread.api.open(files, options);
  const started = await startSession(store, draftKey(source.name, facts.fingerprint));
  if (reader !== thread) return;
  // The list follows the session, also if a save ends after the reader has gone on.
  started.saved.subscribe(({ read }) => (source.read.value = read));
  started.isChanged.subscribe((isChanged) => (source.unsaved.value = isChanged));
  const opened = { ...facts, name: source.name, worker: thread.api };
  batch(() => {
    session.value = started;
    showScan(opened);
  });
  source
    .result?.()
    .then((stored) => stored && showStoredResult(opened, stored))
    .catch(showError);
}

/** May never settle if another case is opened meanwhile. */
export function openCase(source: CaseSource, options?: FilesOptions): Promise<void> {
  if (source === current.value && !failure.value) return opening;
  stopRun();
  reader?.stop();
  batch(() => {
    current.value = source;
    scan.value = session.value = failure.value = marking.value = chosenMark.value = undefined;
    showResult(undefined);
  });
  history.replaceState({ case: cases.value.indexOf(source) }, '');
  const fail = (error: unknown): void => void (reader === thread && (failure.value = messageOf(error)));
  const worker = new Worker(new URL('../workers/scan.worker.ts', import.meta.url), { type: 'module' });
  const thread: Thread<ScanApi> = (reader = startThread(worker, fail));
  return (opening = load(source, thread, options).catch(fail));
}

export const neighbour = (steps: number): CaseSource | undefined =>
  cases.value[cases.value.indexOf(current.value!) + steps];

export async function stepCase(steps: number): Promise<void> {
  const source = neighbour(steps);
  if (source) await openCase(source);
}

/** The first after the case on show, going round. */
export function nextUnread(): CaseSource | undefined {
  const at = cases.value.indexOf(current.value!);
  const others = [...cases.value.slice(at + 1), ...cases.value.slice(0, Math.max(0, at))];
  return others.find(({ read, problem }) => !read.value && !problem);
}

/** Marks the case as read, saves it, and goes on to the next that is unread. */
export async function finishCase(): Promise<void> {
  if (marking.value?.neck) throw new Error('An aneurysm is half marked: click its dome, or press Escape.');
  const [source, own] = [current.value!, session.value!];
  const work = own.work.value;
  assertAllMarked(work);
  // The annotation may well hold an aneurysm, and the reading would take its place.
  if (own.fault.value && work.aneurysms.length === 0 && !confirm(unseenAnnotation)) return;
  if (!work.read) own.edit({ read: true });
  marking.value = undefined;
  await own.save();
  const next = nextUnread();
  if (next && current.value === source) await openCase(next);
}
