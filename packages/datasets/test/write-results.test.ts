import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { scanHash, writeResults } from '../src/node.js';
import { row } from './files.js';

const [scan, other] = [row([1, 2]), row([3, 4])];
const [model, retrained] = ['old', 'new'].map((name) => ({ metadata: { card: { name } } }));

function results() {
  const folder = scratchFolder();
  const write = (changes, options) =>
    writeResults(folder, { name: 'a', scan, model, files: { 'x.csv': '1' }, ...changes }, options);
  return { folder, write, read: (name) => readFileSync(join(folder, name), 'utf8') };
}

it("replaces a result for the same scan, but not another scan's or the user's own file", async () => {
  const { folder, write, read } = results();
  await write();
  await write({ model: retrained, files: { 'x.csv': '2' } });
  await expect(write({ scan: other })).rejects.toThrow('another scan');
  await expect(write({ name: 'A', scan: other })).rejects.toMatchObject({ code: 'bad-argument' });
  writeFileSync(join(folder, 'a', 'mine.csv'), 'mine');
  await expect(write({ files: { 'mine.csv': '3' } })).rejects.toThrow('not a result listed');
  expect(['a/x.csv', 'a/mine.csv', 'cohort.csv'].map(read)).toEqual([
    '2',
    'mine',
    'case,status,trained_on\na,ok,\n',
  ]);
});

it("adds to a model's files, and leaves none of them among another model's", async () => {
  const { folder, write } = results();
  await write();
  await write({ files: { 'y.txt': '1' } });
  expect(readdirSync(join(folder, 'a'))).toEqual(['x.csv', 'y.txt']);
  await expect(write({ model: retrained, files: { 'y.txt': '2' } })).rejects.toThrow("another model's");
});

it('keeps one row for a name with a comma, which is pending after an abort', async () => {
  const { write, read } = results();
  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: () => stop.abort('enough') };
  await expect(write({ name: 'a, b' }, options)).rejects.toBe('enough');
  expect(read('cohort.csv')).toBe('case,status,trained_on\n"a, b",pending,\n');
  await write({ name: 'a, b' });
  expect(read('cohort.csv')).toBe('case,status,trained_on\n"a, b",ok,\n');
});

it('reads a record of version 1, and refuses a newer one', async () => {
  const { folder, write, read } = results();
  await write({ scan: other });
  const record = (version) =>
    writeFileSync(
      join(folder, '.results', 'a.json'),
      `{"version":${version},"model":{"card":{}},"scan":"${scanHash(scan)}","files":["a/x.csv"]}`,
    );
  record(2);
  await expect(write()).rejects.toThrow('newer tomokit');
  record(1);
  await write({ files: { 'x.csv': '2' } });
  expect(read('a/x.csv')).toBe('2');
});
