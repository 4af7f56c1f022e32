import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

/** Runs an example on the built packages, and gives a function that finds numbers in what it printed. */
async function run(name: string) {
  const file = resolve(import.meta.dirname, '../../examples', name);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [file]);
  expect(stderr).toBe('');
  return (pattern: RegExp) => [...stdout.matchAll(pattern)].map(([, number]) => Number(number));
}

it("trains a lab's own model, which finds the aneurysm of an unseen head", async () => {
  const printed = await run('own-model.js');
  const losses = printed(/loss (\S+),/g);
  expect(losses.at(-1)).toBeLessThan(0.8 * losses[0]);
  const [aneurysm, rest] = printed(/(\S+)%/g);
  expect(aneurysm).toBeGreaterThan(40);
  expect(rest).toBeLessThan(2);
  expect(new Set(printed(/(\d+) tensors$/gm)).size).toBe(1);
  expect(printed(/(\d+) tensors left/g)).toEqual([0]);
});

it("gives a lab's own conv3d code the values and gradients of tfjs's cpu backend", async () => {
  const errors = (await run('own-conv3d.js'))(/differs by (\S+)/g);
  expect(errors).toHaveLength(4);
  expect(Math.max(...errors)).toBeLessThan(1e-4);
});
