import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, it, vi } from 'vitest';
import { draftKey } from '../src/cases/drafts.js';
import { startSession } from '../src/cases/session.js';

const markAt = (x) => ({ neck: [x, 0, 0], dome: [x, 3, 0] });
const empty = { read: false, aneurysms: [], verdicts: [] };
const places = (session) => session.work.value.aneurysms.map(({ neck }) => neck[0]).sort();

function storeOf(work, byDownload = false) {
  let loaded;
  const store = {
    work,
    byDownload,
    load: async () => ({ work: (loaded = store.work), notes: [] }),
    async save(next) {
      if (loaded !== store.work) return false;
      if (!byDownload) loaded = store.work = next;
      return true;
    },
  };
  return store;
}

let stored;
beforeEach(() => {
  stored = new Map();
  vi.stubGlobal('localStorage', {
    getItem: (key) => stored.get(key) ?? null,
    setItem: (key, text) => stored.set(key, text),
    removeItem: (key) => stored.delete(key),
  });
});

it('undoes a drag as one step, and drops the draft once nothing differs', async () => {
  const session = await startSession(storeOf(empty), 'key');
  session.edit({ aneurysms: [markAt(1)] });
  [2, 3, 4].forEach((x, i) => session.edit({ aneurysms: [markAt(x)] }, i > 0));
  session.undo();
  expect([places(session), stored.size]).toEqual([[1], 1]);
  session.undo();
  session.undo();
  expect([places(session), stored.size]).toEqual([[], 0]);
  session.redo();
  expect(places(session)).toEqual([1]);
});

it('joins a draft with what someone else has saved since', async () => {
  const store = storeOf({ ...empty, aneurysms: [1, 2, 3].map(markAt) });
  (await startSession(store, 'key')).edit({ aneurysms: [2, 3, 4].map(markAt) });
  store.work = { ...empty, read: true, aneurysms: [1, 3, 5].map(markAt) };
  const session = await startSession(store, 'key');
  expect([places(session), session.work.value.read]).toEqual([[3, 4, 5], true]);
  await Promise.all([session.save(), session.save()]);
  expect([store.work.aneurysms.length, session.isChanged.value, stored.size]).toEqual([3, false, 0]);
});

it('keeps a draft after a download, until the file is seen', async () => {
  const store = storeOf(empty, true);
  const session = await startSession(store, 'key');
  session.edit({ aneurysms: [markAt(1)] });
  await session.save();
  expect([session.isChanged.value, stored.size]).toEqual([false, 1]);
  await startSession(storeOf(session.work.value, true), 'key');
  expect(stored.size).toBe(0);
});

it('saves no case as read while an accepted detection has no aneurysm', async () => {
  const store = storeOf(empty);
  const session = await startSession(store, 'key');
  session.edit({
    read: true,
    verdicts: [{ centre: [9, 1, 0], sizeMm: 4, score: 1, verdict: 'accepted' }],
    aneurysms: [markAt(1)],
  });
  await expect(session.save()).rejects.toThrow('no aneurysm yet');
  session.edit({ aneurysms: [markAt(9)] });
  await session.save();
  expect(store.work.read).toBe(true);
});

it('opens a draft of version 1, and leaves a newer one untouched', async () => {
  const text = readFileSync(join(import.meta.dirname, 'fixtures/draft-1.json'), 'utf8');
  stored.set('old', text).set('new', text.replace('"version":1', '"version":2'));
  expect((await startSession(storeOf(empty), 'old')).work.value).toEqual({
    ...empty,
    read: true,
    aneurysms: [markAt(1)],
  });
  const session = await startSession(storeOf(empty), 'new');
  session.edit({ read: true });
  expect(session.notes.value.join()).toContain('a newer tomokit');
  expect(stored.get('new')).toContain('"version":2');
});

it("keeps a case's name out of storage", () => {
  expect(draftKey('Quixote', 'scan')).not.toContain('Quixote');
  expect(draftKey('Quixote', 'scan')).not.toBe(draftKey('Quixotf', 'scan'));
});
