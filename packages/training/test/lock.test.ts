import { spawnSync } from 'node:child_process';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { expect, it } from 'vitest';
import { lockFolder } from '../src/node.js';

it('has a heartbeat while its holder never yields, and is free once released', async () => {
  const folder = join(scratchFolder(), 'new');
  const lock = await lockFolder(folder);
  const read = () => readFileSync(join(folder, '.lock'), 'utf8');
  const refused = expect(lockFolder(folder)).rejects.toThrow(`process ${process.pid} on`);
  const first = read();
  for (let i = 0; i < 600 && read() === first; i++)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  expect(read()).not.toBe(first);
  await refused;
  await lock.release();
  expect(readdirSync(folder)).toEqual([]);
});

it.each(['another-host/pid:[1]\n1\nabc\n12', ''])('takes over the silent lock %j', async (left) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, '.lock'), left);
  const lock = await lockFolder(folder, { silenceSeconds: 0.2 });
  expect(lock.check).not.toThrow();
  await lock.release();
});

it("takes over from this host's dead without waiting, and stops a holder that was taken for dead", async () => {
  const folder = scratchFolder();
  const old = await lockFolder(folder);
  const path = join(folder, '.lock');
  const { pid } = spawnSync(process.execPath, ['--version']);
  writeFileSync(path, readFileSync(path, 'utf8').replace(`\n${process.pid}\n`, `\n${pid}\n`));
  const lock = await lockFolder(folder, { silenceSeconds: Infinity });
  expect(old.check).toThrow('taken over');
  await old.release();
  expect(lock.check).not.toThrow();
  await lock.release();
});
