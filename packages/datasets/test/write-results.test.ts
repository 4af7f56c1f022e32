import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, statSync } from 'node:fs';
import { utimesSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseTable } from '@tomokit/annotations';
import { scratchFolder } from '@tomokit/testing';
import { lockFolder } from '@tomokit/volume/node/internal';
import { writeVolume } from '@tomokit/volume-io/node';
import { expect, it, vi } from 'vitest';
import { isResultOf, readResults, scanHash, writeResults } from '../src/node.js';
import { keepTable, updateTable } from '../src/node/internal.js';
import { row } from './files.js';

vi.mock('node:fs/promises', { spy: true });

const [scan, other] = [row([1, 2]), row([3, 4])];
const [model, retrained] = ['old', 'new'].map((name) => ({ metadata: { card: { name } } }));

function results() {
  const folder = scratchFolder();
  const at = (...parts) => join(folder, ...parts);
  const write = (changes?, options?) =>
    writeResults(folder, { name: 'a', scan, model, files: { 'x.csv': '1' }, ...changes }, options);
  const read = (name) => readFileSync(at(name), 'utf8');
  const rows = () => parseTable(read('cohort.csv'), { required: ['case'] }).rows.map(({ cells }) => cells);
  return { folder, at, write, read, rows };
}

it("replaces a result for the same scan, but not another scan's or the user's own file", async () => {
  const { at, write, read, rows } = results();
  await write();
  await write({ model: retrained, files: { 'x.csv': '2' } });
  await expect(write({ scan: other })).rejects.toThrow('another scan');
  await expect(write({ name: 'A', scan: other })).rejects.toThrow('another scan');
  writeFileSync(at('a/mine.csv'), 'mine');
  await expect(write({ model: retrained, files: { 'mine.csv': '3' } })).rejects.toThrow(
    'not a result listed',
  );
  expect(['a/x.csv', 'a/mine.csv'].map(read)).toEqual(['2', 'mine']);
  expect(rows()).toMatchObject([{ case: 'a', status: 'ok' }]);
});

it('keeps a file that the user has corrected, and all beside it, until it is moved away', async () => {
  const { at, write, read } = results();
  await write({ files: { 'w.csv': '1', 'x.csv': '1' } });
  writeFileSync(at('a/x.csv'), '7');
  const again = () => write({ files: { 'w.csv': '2', 'x.csv': '2' } });
  await expect(again()).rejects.toThrow('x.csv: this was changed');
  expect(['a/w.csv', 'a/x.csv'].map(read)).toEqual(['1', '7']);
  renameSync(at('a/x.csv'), at('a/corrected.csv'));
  await again();
  expect(['a/w.csv', 'a/x.csv', 'a/corrected.csv'].map(read)).toEqual(['2', '2', '7']);
});

it("adds to a model's files, and leaves none of them among another model's", async () => {
  const { at, write } = results();
  await write();
  await write({ files: { 'y.txt': '1' } });
  expect(readdirSync(at('a'))).toEqual(['finished.json', 'x.csv', 'y.txt']);
  await expect(write({ model: retrained, files: { 'y.txt': '2' } })).rejects.toThrow("another model's");
});

it('an abort or a bad file leaves the earlier result as it is', async () => {
  const { at, write, read, rows } = results();
  const name = 'a, b';
  await write({ name });
  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: ({ done }) => done > 0 && stop.abort('enough') };
  await expect(write({ name, files: { 'x.csv': '2', 'y.csv': '2' } }, options)).rejects.toBe('enough');
  await expect(write({ name, files: { 'x.csv': '2', 'y.png': scan } })).rejects.toThrow(at(name, 'y.png'));
  expect([readdirSync(at(name)), read('a, b/x.csv')]).toEqual([['finished.json', 'x.csv'], '1']);
  await write({ name });
  expect(rows()).toMatchObject([{ case: name, status: 'ok' }]);
});

it('a crash between two files counts as pending, and the next write mends it', async () => {
  const { at, folder, write, read } = results();
  const both = (text) => ({ files: { 'x.csv': text, 'y.csv': text } });
  await write(both('1'));
  const first = ['finished.json', 'y.csv'].map((name) => [name, read(`a/${name}`)]);
  await write(both('2'));
  mkdirSync(at('a/.new'));
  for (const [name, text] of first) {
    renameSync(at('a', name), at('a/.new', name));
    writeFileSync(at('a', name), text);
  }
  expect(await readResults(folder)).toMatchObject([{ status: 'pending' }]);
  await write(both('3'));
  expect([read('a/y.csv'), await readResults(folder)]).toMatchObject(['3', [{ status: 'ok' }]]);
});

it('calls that overlap keep every row, and a folder that a run holds is refused', async () => {
  const { folder, write, rows } = results();
  await Promise.all(['a', 'b', 'c'].map((name) => write({ name })));
  expect(rows().map((one) => one.case)).toEqual(['a', 'b', 'c']);
  const lock = await lockFolder(folder);
  await expect(write()).rejects.toThrow('is working here');
  await lock.release();
});

it("keeps a user's titles, columns, rows and separator", async () => {
  const { at, folder, read } = results();
  const table = (...lines) => `\uFEFFMy study\r\n${lines.join('\r\n')}\r\n`;
  const header = 'Case;Reader (2nd);status;liver_ml;warnings;model_sha256;manual_ml;';
  writeFileSync(at('cohort.csv'), table(header, 'a;Zoë;ok;1;;m;-3;=D3*2', 'Total;;;1'));
  await updateTable(folder, [{ row: { case: 'a', status: 'ok', liver_ml: 2 } }]);
  await updateTable(folder, [{ row: { case: 'a', status: 'ok', spleen_ml: 5, warnings: '=1;2' } }]);
  expect(read('cohort.csv')).toBe(
    table(header.replace('warnings', 'spleen_ml;warnings'), `a;Zoë;ok;;5;"'=1;2";;-3;=D3*2`, 'Total;;;1;'),
  );
});

it('keeps the rows of a table with mixed line ends apart', async () => {
  const { at, write, rows } = results();
  writeFileSync(
    at('cohort.csv'),
    'case,input,task,status,warnings,model_sha256,mine\r\nb,,,ok,,,1\nc,,,ok,,,2\r\n',
  );
  await write();
  expect(rows().map((one) => one.case + one.mine)).toEqual(['b1', 'c2', 'a']);
});

it('writes a row without writing the table again, for a new case and for a new model', async () => {
  const { at, write, rows } = results();
  const trained = (scans) => ({ metadata: { card: { trainingScans: scans } } });
  await write({ model: trained([]) });
  const { ino } = statSync(at('cohort.csv'));
  for (const name of ['b', 'é', 'B', 'a']) await write({ name, model: trained([]) });
  expect(statSync(at('cohort.csv')).ino).toBe(ino);
  await write({ name: 'b', model: trained([scanHash(scan)]) });
  expect(rows().map((one) => `${one.case} ${one.trained_on}`)).toEqual(['a no', 'b yes', 'é no']);
});

it("a run rewrites the table a bounded number of times, and never shows a replaced case's old row as ok", async () => {
  const { folder, rows } = results();
  const cases = Array.from({ length: 600 }, (_, i) => ({ name: `p${i}`, earlier: { status: 'ok' } }));
  const rowOf = ({ name }, ml) => ({ row: { case: name, status: 'ok', ml } });
  await updateTable(
    folder,
    cases.map((one) => rowOf(one, 1)),
  );
  const write = vi.spyOn(await import('@tomokit/annotations/internal'), 'editTable');
  const table = keepTable(folder, cases, cases.length);
  for (const [i, one] of cases.slice(0, 590).entries()) {
    await table.expectChange(one.name);
    if (i % 70 === 0) expect(rows()[i].status).toBe('pending');
    await table.put(rowOf(one, 2));
  }
  await table.flush();
  expect(write.mock.calls.length).toBeGreaterThan(1);
  expect(write.mock.calls.length).toBeLessThan(30);
  expect(rows().map(({ status, ml }) => status + ml)).toEqual(cases.map((_, i) => (i < 590 ? 'ok2' : 'ok1')));
});

it('a result belongs to its scan by content and position, in any format', async () => {
  const { at, folder, write } = results();
  await write();
  const [result] = await readResults(folder);
  await writeVolume(at('copy.nrrd'), scan);
  const candidates = [
    scan,
    at('copy.nrrd'),
    other,
    { ...scan, affine: scan.affine.map((value, i) => (i === 3 ? value + 5 : value)) },
  ];
  expect(await Promise.all(candidates.map((one) => isResultOf(result, one)))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

it("opens the library's version 1, whose files have no hashes, and loses none of them", async () => {
  const { at, folder, write, read, rows } = results();
  for (const name of ['a', '.results']) mkdirSync(at(name));
  const record = (version) =>
    writeFileSync(
      at('.results/a.json'),
      `{"version":${version},"model":{"card":{}},"scan":"${scanHash(scan)}","files":["a/x.csv"]}`,
    );
  record(3);
  writeFileSync(at('a/x.csv'), 'first');
  writeFileSync(at('cohort.csv'), 'case,status,trained_on\na,ok,yes\n');
  await expect(write()).rejects.toThrow('newer tomokit');
  record(1);
  expect(await readResults(folder)).toMatchObject([{ name: 'a', status: 'ok', trainedOn: true }]);
  await expect(write({ scan: other })).rejects.toThrow('another scan');
  const dated = (seconds) => utimesSync(at('a/x.csv'), seconds, seconds);
  dated(Date.now() / 1000 + 60);
  await expect(write()).rejects.toThrow('was changed');
  dated(0);
  await write();
  expect([read('a/x.csv'), read('a/earlier/x.csv'), existsSync(at('.results/a.json'))]).toEqual([
    '1',
    'first',
    false,
  ]);
  expect(rows()).toMatchObject([{ case: 'a', status: 'ok', trained_on: '' }]);
});

it('reads the table again only when something else has changed it', async () => {
  const { at, write, read, rows } = results();
  const reads = () => vi.mocked(readFile).mock.calls.filter(([path]) => path === at('cohort.csv')).length;
  for (const name of ['a', 'b']) await write({ name });
  const before = reads();
  for (const name of ['c, d', 'e', 'A', 'c, d']) await write({ name });
  expect([before > 0, reads()]).toEqual([true, before]);
  writeFileSync(at('cohort.csv'), read('cohort.csv').replace(/\nb,/, '\nmine,,,,,,\nb,'));
  for (const name of ['e', 'f', 'c, d']) await write({ name });
  expect(rows().map((one) => one.case)).toEqual(['a', 'mine', 'b', 'c, d', 'e', 'f']);
});
