import { type ReadonlySignal, computed, signal } from '@preact/signals';
import { readDraft, writeDraft } from './drafts.js';
import type { WorkStore } from './source.js';
import { type Work, assertAllMarked, isSameReading, isSameWork, mergeWork } from './work.js';

/** A reader's work on one case, from opening it to saving it. */
export interface Session {
  readonly work: ReadonlySignal<Work>;
  /** As it was last loaded, saved or downloaded. */
  readonly saved: ReadonlySignal<Work>;
  readonly isChanged: ReadonlySignal<boolean>;
  readonly canUndo: ReadonlySignal<boolean>;
  readonly canRedo: ReadonlySignal<boolean>;
  readonly notes: ReadonlySignal<readonly string[]>;
  /** Why the case's annotation is not shown, until a reading is saved in its place. */
  readonly fault: ReadonlySignal<string | undefined>;
  readonly byDownload: boolean;
  /** `continued` joins the change to the last one, as the steps of a drag are. */
  edit(change: Partial<Work>, continued?: boolean): void;
  undo(): void;
  redo(): void;
  save(): Promise<void>;
}

const restoredNote = 'Your unsaved work on this scan is back. Undo takes it away.';

export async function startSession(store: WorkStore, key: string): Promise<Session> {
  const loaded = await store.load();
  let base = loaded.work;
  let keepsDrafts = true;
  const [saved, notes, fault] = [signal(base), signal(loaded.notes), signal(loaded.fault)];
  const history = signal({ steps: [base], at: 0 });
  const work = computed(() => history.value.steps[history.value.at]);

  /** Storage may be full or forbidden, which must not stop the reader. */
  function withDrafts(use: () => void): void {
    try {
      if (keepsDrafts) use();
    } catch (error) {
      keepsDrafts = false;
      notes.value = [...notes.value, `Unsaved work will not survive a reload: ${(error as Error).message}`];
    }
  }

  function moveTo(at: number, steps = history.value.steps): void {
    if (at < 0 || at >= steps.length) return;
    history.value = { steps, at };
    withDrafts(() => writeDraft(key, isSameWork(work.value, base) ? undefined : { work: work.value, base }));
  }

  function edit(change: Partial<Work>, continued = false): void {
    const kept = history.value.steps.slice(0, history.value.at + (continued ? 0 : 1));
    moveTo(kept.length, [...kept, { ...work.value, ...change }]);
  }

  /** Starts afresh from what the file holds. Earlier steps would undo someone else's changes. */
  function resume(mine: Work, since: Work, theirs: Work): void {
    const merged = mergeWork(mine, since, theirs);
    saved.value = base = theirs;
    const steps = isSameWork(merged, theirs) ? [theirs] : [theirs, merged];
    moveTo(steps.length - 1, steps);
  }

  async function saveNow(): Promise<void> {
    const saving = work.value;
    if (saving.read) assertAllMarked(saving);
    if (!(await store.save(saving, saved.value))) {
      const { work: theirs } = await store.load();
      resume(work.value, base, theirs);
      throw new Error(
        'Not saved: the file has changed since it was opened. Its changes are now shown with yours; check them, and save again.',
      );
    }
    if (!isSameReading(saving, saved.value)) fault.value = undefined;
    saved.value = saving;
    notes.value = notes.value.filter((note) => note !== restoredNote);
    if (!store.byDownload) base = saving;
    moveTo(history.value.at);
  }

  withDrafts(() => {
    const draft = readDraft(key);
    if (draft) resume(draft.work, draft.base, base);
    if (history.value.at > 0) notes.value = [...notes.value, restoredNote];
  });

  let saving = Promise.resolve();
  return {
    work,
    saved,
    notes,
    fault,
    byDownload: store.byDownload,
    isChanged: computed(() => !isSameWork(work.value, saved.value)),
    canUndo: computed(() => history.value.at > 0),
    canRedo: computed(() => history.value.at < history.value.steps.length - 1),
    edit,
    undo: () => moveTo(history.value.at - 1),
    redo: () => moveTo(history.value.at + 1),
    // One at a time, or the second would take the first for someone else's change.
    save: () => (saving = saving.then(saveNow, saveNow)),
  };
}
