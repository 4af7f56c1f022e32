import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRandom } from '@tomokit/volume';
import { beforeEach, expect, it, vi } from 'vitest';
import { mergeWork } from '../src/cases/merge.js';
import { startSession } from '../src/cases/session.js';
import { awaitingMarks, isMarked, isSameWork, markAgainst, noWork } from '../src/cases/work.js';

const markAt = (x, length = 3) => ({ neck: [10 * x, 0, 0], dome: [10 * x, length, 0] });
const verdictAt = (x, verdict) => ({ centre: [10 * x, 1, 0], sizeMm: 4, score: 1, verdict });
const places = (session) => session.work.value.aneurysms.map(({ neck }) => neck[0] / 10).sort();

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
const draftCount = () => Object.keys(stored).length;

/** As a page that has just been loaded. */
async function open(store, scan = 'scan') {
  vi.resetModules();
  const { openDrafts } = await import('../src/cases/drafts.js');
  return startSession(store, await store.load(), await openDrafts('place', scan));
}

const storage = () =>
  Object.create({
    getItem(key) {
      return this[key] ?? null;
    },
    setItem(key, text) {
      this[key] = text;
    },
    removeItem(key) {
      delete this[key];
    },
  });

beforeEach(() => {
  vi.stubGlobal('localStorage', (stored = storage()));
  vi.stubGlobal('sessionStorage', storage());
  vi.stubGlobal('navigator', {});
});

it('undoes a drag as one step, and drops the draft once nothing differs', async () => {
  const session = await open(storeOf(noWork));
  session.edit({ aneurysms: [markAt(1)] });
  const drag = session.beginEdit();
  for (const x of [2, 3, 4]) drag({ aneurysms: [markAt(x)] });
  session.move(-1);
  expect([drag({ aneurysms: [markAt(5)] }), places(session), draftCount()]).toEqual([false, [1], 1]);
  session.move(-1);
  session.move(-1);
  expect([places(session), draftCount()]).toEqual([[], 0]);
  session.move(2);
  expect(places(session)).toEqual([4]);
});

it('joins a draft with what someone else has saved since', async () => {
  const marks = (...xs) => xs.map((x) => markAt(x));
  const store = storeOf({ ...noWork, aneurysms: marks(1, 2, 3) });
  (await open(store)).edit({ aneurysms: marks(2, 3, 4) });
  store.work = { ...noWork, read: true, aneurysms: marks(1, 3, 5) };
  const session = await open(store);
  expect([places(session), session.work.value.read]).toEqual([[3, 4, 5], true]);
  await Promise.all([session.save(), session.save()]);
  expect([store.work.aneurysms.length, session.isChanged.value, draftCount()]).toEqual([3, false, 0]);
});

it('keeps a draft after a download, until the file is seen', async () => {
  const session = await open(storeOf(noWork, true));
  session.edit({ aneurysms: [markAt(1)] });
  await session.save();
  expect([session.isChanged.value, draftCount()]).toEqual([false, 1]);
  await open(storeOf(session.work.value, true));
  expect(draftCount()).toBe(0);
});

it('saves no case as read while an accepted detection has no aneurysm', async () => {
  const store = storeOf(noWork);
  const session = await open(store);
  session.edit({ read: true, verdicts: [verdictAt(9, 'accepted')], aneurysms: [markAt(1)] });
  await expect(session.save()).rejects.toThrow('no aneurysm yet');
  session.edit({ aneurysms: [markAt(9)] });
  await session.save();
  expect(store.work.read).toBe(true);
});

it('opens a draft of version 1, and leaves a newer one untouched', async () => {
  const text = readFileSync(join(import.meta.dirname, 'fixtures/draft-1.json'), 'utf8');
  const newer = JSON.stringify({ ...JSON.parse(text), version: 3 });
  Object.assign(stored, { 'tomokit-draft:name:old': text, 'tomokit-draft:place:new:tab': newer });
  expect((await open(storeOf(noWork), 'old')).work.value).toEqual(JSON.parse(text).work);
  expect((await open(storeOf(noWork), 'old')).work.value).toEqual(JSON.parse(text).work);
  const session = await open(storeOf(noWork), 'new');
  session.edit({ read: true });
  expect(session.notes.value.join()).toContain('a newer tomokit');
  expect(stored['tomokit-draft:place:new:tab']).toBe(newer);
});

it("takes one reader's points and the other's tick for one aneurysm", () => {
  const [base, mine, theirs] = [markAt(1), { ...markAt(1), ignored: true }, markAt(1, 5)].map((mark) => ({
    ...noWork,
    aneurysms: [mark],
  }));
  for (const merged of [mergeWork(mine, base, theirs), mergeWork(theirs, base, mine)])
    expect(merged.aneurysms).toEqual([{ ...markAt(1, 5), ignored: true }]);
});

it('merges any two readers into work that agrees with itself, and has each new aneurysm once', () => {
  const random = createRandom(1);
  const pick = (...items) => items[Math.floor(random() * items.length)];
  const sites = [1, 2, 3];
  function drawWork() {
    const aneurysms = sites.flatMap((x) => pick([], markAt(x, 3), markAt(x, 4), markAt(x, 5)));
    const verdicts = sites.flatMap((x) => pick([], verdictAt(x, 'accepted'), verdictAt(x, 'rejected')));
    const work = {
      aneurysms,
      verdicts: verdicts.filter((one) => one.verdict === 'accepted' || !markAgainst(aneurysms, one)),
    };
    return { ...work, read: awaitingMarks(work).length === 0 && pick(true, false) };
  }
  for (let trial = 0; trial < 500; trial++) {
    const [mine, base, theirs] = [drawWork(), drawWork(), drawWork()];
    const merged = mergeWork(mine, base, theirs);
    expect(
      isSameWork(mergeWork(mine, base, base), mine) && isSameWork(mergeWork(base, base, theirs), theirs),
    ).toBe(true);
    for (const x of sites) {
      const markOf = ({ aneurysms }) => aneurysms.filter(({ neck }) => neck[0] === 10 * x);
      const verdicts = merged.verdicts.filter(({ centre }) => centre[0] === 10 * x);
      const isNew = (side) => markOf(side).some(({ dome }) => dome[1] !== markOf(base)[0]?.dome[1]);
      expect(Math.max(markOf(merged).length, verdicts.length)).toBeLessThan(2);
      if (isNew(mine) || isNew(theirs)) expect(markOf(merged)).toHaveLength(1);
      if (verdicts[0]?.verdict === 'rejected') expect(isMarked(merged, verdicts[0])).toBe(false);
      if (verdicts[0]?.verdict === 'accepted' && merged.read) expect(markOf(merged)).toHaveLength(1);
    }
  }
});
