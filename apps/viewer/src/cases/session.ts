import { type ReadonlySignal, type Signal, batch, computed, effect, signal } from '@preact/signals';
import type { WorldPoint } from '@tomokit/volume';
import type { Draft, Drafts } from './drafts.js';
import { type History, startHistory } from './history.js';
import { mergeWork } from './merge.js';
import type { LoadedWork, WorkStore } from './source.js';
import { type Work, assertAllMarked, isSameReading, isSameWork, noWork, verdictsAgreeing } from './work.js';

/** Work that may belong to another case, so it is merged in only if the reader asks. */
interface Offer extends Draft {
  readonly note: string;
}

/** A reader's work on one case, from opening it to saving it. */
export interface Session extends Pick<History<Work>, 'canUndo' | 'canRedo' | 'move'> {
  readonly work: ReadonlySignal<Work>;
  /** The work as it was last loaded, saved or downloaded. */
  readonly saved: ReadonlySignal<Work>;
  /** The neck of a half-marked aneurysm. It is kept in the draft, but never saved. */
  readonly neck: Signal<WorldPoint | undefined>;
  readonly isChanged: ReadonlySignal<boolean>;
  readonly saving: ReadonlySignal<'under way' | 'failed' | undefined>;
  readonly notes: ReadonlySignal<readonly string[]>;
  /** Why the case's annotation is not shown, until a reading is saved in its place. */
  readonly fault: ReadonlySignal<string | undefined>;
  readonly offers: ReadonlySignal<readonly Offer[]>;
  readonly byDownload: boolean;
  edit(change: Partial<Work>): void;
  /** As `History.begin`. Each change is to the work as it was at the start. */
  beginEdit(): (change: Partial<Work>) => boolean;
  take(offer: Offer): void;
  save(): Promise<void>;
  /** For when saving fails. */
  download(): Promise<void>;
  /** Settles once no save is under way. */
  idle(): Promise<unknown>;
}

const restoredNote = 'Your unsaved work on this scan is back. Undo takes it away.';
const elsewhereNote = 'This browser holds unsaved work on the same scan in another folder.';
const otherScanNote = 'What is saved under this name was made on another scan, so it is not shown.';
const conflict =
  'Not saved: the file has changed since it was opened. Its changes are now shown with yours; check them, and save again. Undo shows theirs alone.';

/** `first` is what the store has loaded. */
export function startSession(store: WorkStore, first: LoadedWork, drafts: Drafts): Session {
  const loaded = signal(first);
  const [base, saved] = [signal(loaded.value.work), signal(loaded.value.work)];
  const history = startHistory(base.value);
  const work = history.now;
  const neck = signal(drafts.own.find((draft) => draft.neck)?.neck);
  const [isRestored, storageFault] = [signal(false), signal<string>()];
  const [offered, saving] = [signal(drafts.elsewhere), signal<Session['saving']['value']>()];

  function beginEdit(): ReturnType<Session['beginEdit']> {
    const [before, setStep] = [work.value, history.begin()];
    return (change) => {
      const next = { ...before, ...change };
      return setStep({ ...next, verdicts: verdictsAgreeing(next.aneurysms, next.verdicts) });
    };
  }

  /** Merges drafts into the file's work. Clears the history, which could undo another reader's changes. */
  function resume(mine: readonly Draft[], theirs: Work): void {
    const merged = mine.reduce((joined, draft) => mergeWork(draft.work, draft.base, joined), theirs);
    batch(() => {
      saved.value = base.value = theirs;
      history.restart(isSameWork(merged, theirs) ? [theirs] : [theirs, merged]);
    });
  }

  async function saveNow(): Promise<void> {
    // An earlier tomokit could save a detection as both rejected and marked.
    const { aneurysms, verdicts } = work.value;
    if (verdictsAgreeing(aneurysms, verdicts).length < verdicts.length) beginEdit()({});
    const written = work.value;
    if (written.read) assertAllMarked(written);
    saving.value = 'under way';
    try {
      const isSaved = await store.save(written, saved.value);
      if (!isSaved) loaded.value = await store.load();
      saving.value = undefined;
      if (isSaved) return noteSaved(written);
    } catch (error) {
      saving.value = 'failed';
      throw new Error(`Not saved: ${(error as Error).message}`, { cause: error });
    }
    // The file may be this very work, if the answer to an earlier save was lost.
    if (isSameWork(loaded.value.work, written)) return noteSaved(written);
    resume([{ work: work.value, base: base.value }], loaded.value.work);
    throw new Error(conflict);
  }

  function noteSaved(written: Work): void {
    batch(() => {
      if (!isSameReading(written, saved.value))
        loaded.value = { ...loaded.value, fault: undefined, ofOtherScan: undefined };
      [saved.value, isRestored.value] = [written, false];
      if (!store.byDownload) base.value = written;
    });
  }

  resume(drafts.own, base.value);
  isRestored.value = history.canUndo.value;
  effect(() => {
    const draft = { work: work.value, base: base.value, neck: neck.value };
    try {
      drafts.keep(draft.neck || !isSameWork(draft.work, draft.base) ? draft : undefined);
      storageFault.value = undefined;
    } catch (error) {
      // Storage may be full or forbidden, which must not stop the reader.
      storageFault.value = `Unsaved work will not survive a reload: ${(error as Error).message}`;
    }
  });

  const merged = (offer: Draft): Work => mergeWork(offer.work, offer.base, work.value);
  let lastSave = Promise.resolve();
  return {
    ...{ work, saved, neck, saving, beginEdit },
    canUndo: history.canUndo,
    canRedo: history.canRedo,
    move: (steps) => history.move(steps),
    byDownload: store.byDownload,
    isChanged: computed(() => !isSameWork(work.value, saved.value)),
    fault: computed(() => loaded.value.fault),
    notes: computed(() =>
      [...loaded.value.notes, ...drafts.notes, isRestored.value && restoredNote, storageFault.value].flatMap(
        (note) => note || [],
      ),
    ),
    offers: computed(() => {
      const { ofOtherScan } = loaded.value;
      const others = offered.value.filter((draft) => !isSameWork(merged(draft), work.value));
      return [
        ...(ofOtherScan ? [{ work: ofOtherScan, base: noWork, note: otherScanNote }] : []),
        ...others.map((draft) => ({ ...draft, note: elsewhereNote })),
      ];
    }),
    edit: (change) => void beginEdit()(change),
    take(offer) {
      beginEdit()({ ...merged(offer), read: work.value.read });
      offered.value = offered.value.filter((draft) => draft.work !== offer.work);
    },
    // Saves run one at a time, or the second would mistake the first for someone else's change.
    save: () => (lastSave = lastSave.then(saveNow, saveNow)),
    download: () => store.download(work.value, saved.value),
    idle: () => lastSave.catch(() => {}),
  };
}
