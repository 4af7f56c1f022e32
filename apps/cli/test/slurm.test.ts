// Needs a cluster of its own: tools/slurm-loopback.sh npx vitest run apps/cli/test/slurm
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { submitToSlurm } from '@tomokit/experiments/node';
import { queuedJobs } from '@tomokit/experiments/node/internal';
import { describe, expect, it, vi } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';
import { readRows } from './small-data.js';

const patience = { timeout: 400_000, interval: 250 };
const textOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
const logged = (path, text) => vi.waitUntil(() => textOf(path).includes(text), patience);
const ended = (out) => vi.waitUntil(async () => (await queuedJobs(out)).length === 0, patience);

async function json(...words) {
  const { status, stdout, stderr } = await tomokit(
    ...words,
    ...(words[0] === 'model' ? [] : ['--backend=simd']),
    '--json',
  );
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

describe.runIf(process.env.TOMOKIT_SLURM === 'loopback')('on Slurm', { timeout: 600_000 }, () => {
  it('a task is requeued at its time limit, a bounded number of times, and not when it is cancelled', async () => {
    const { at } = await smallCohort();
    const shell = (script) => ['sh', '-c', script];
    const tasks = Object.entries({
      endless: shell('exec sleep 600'),
      cancelled: shell('exec sleep 600'),
      quick: shell('echo "$SLURM_CPUS_PER_TASK cores"'),
      slow: shell('[ "$SLURM_RESTART_COUNT" ] || exec sleep 600; echo finished'),
    });
    const work = { out: at(), logs: at('logs%j'), tasks, gather: ['cat', at('logs%j/slow.log')] };
    const { array } = await submitToSlurm(work, { sbatch: ['--time=1'], maxRequeues: 1 });
    await logged(at('logs%j/cancelled.log'), 'start 1');
    execFileSync('scancel', [`${array}_1`]);
    await ended(at());
    expect(textOf(at('logs%j/gather.log'))).toMatch(/Out of time: going back.*start 2\nfinished/s);
    expect(textOf(at('logs%j/endless.log'))).toMatch(/start 2\n.*requeued too often/s);
    expect(textOf(at('logs%j/quick.log'))).toMatch(/^Job .* start 1\n1 cores\n$/);
    expect(textOf(at('logs%j/cancelled.log'))).not.toContain('start 2');
    expect(textOf(at('logs%j/slurm.log'))).toContain('CANCELLED');
  });

  it('crossval is submitted once, survives a pre-emption and a warning of time, and equals the local result', async () => {
    const { at } = await smallCohort();
    const crossval = (out, ...more) =>
      json(
        'crossval',
        'aneurysm',
        at('manifest.csv'),
        '--out',
        at(out),
        '--preset=tiny',
        '--steps=100',
        '--folds=2',
        ...more,
      );
    const { jobs } = await crossval('cluster', '--sbatch', 'cpus-per-task=1', '--sbatch=partition=main');
    expect(await crossval('cluster', '--slurm')).toEqual({ submitted: false, jobs });
    const training = (fold) => logged(at('cluster', fold, 'metrics.jsonl'), '"step":3,');
    await Promise.all([
      training('fold1').then(() => execFileSync('scontrol', ['requeue', `${jobs[0]}_0`])),
      training('fold2').then(() => execFileSync('scancel', ['--batch', '--signal=USR1', `${jobs[0]}_1`])),
    ]);
    const local = await crossval('local', '--threads=2');
    await ended(at('cluster'));
    for (const fold of ['fold1', 'fold2'])
      expect(textOf(at('cluster/tasks', `${fold}.log`))).toMatch(
        /1 thread.*stopped by SIGTERM.*start 2.*resum/is,
      );
    expect(textOf(at('cluster/tasks/gather.log'))).toContain(local.crossValidation.model.sha256);
    for (const file of ['predictions/cohort.csv', 'cases.csv', 'thresholds.csv'])
      expect(readFileSync(at('cluster', file), 'utf8')).toBe(readFileSync(at('local', file), 'utf8'));
  });

  it.each([
    ['detect', 'aneurysm'],
    ['segment', 'organs'],
  ])('%s names the scans of a lost task, and then equals the local result', async (command, task) => {
    const { at } = await smallCohort(task);
    await json('model', 'init', task, '--preset=tiny', '--out', at('model.safetensors'));
    const predict = (out, ...more) =>
      json(command, at('manifest.csv'), '--model', at('model.safetensors'), '--out', at(out), ...more);
    const { jobs } = await predict('cluster', '--scans-per-task=3', '--sbatch=hold');
    execFileSync('scancel', [`${jobs[0]}_1`]);
    execFileSync('scontrol', ['release', [`${jobs[0]}_0`, jobs[1]].join()]);
    await ended(at('cluster'));
    const rows = readRows(at('cluster/cohort.csv'));
    expect(rows.map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'failed']);
    expect(rows[3].error).toContain('task part2 did not finish');
    expect(textOf(at('cluster/.tasks/gather.log'))).toContain('1 of 4 scans failed: p3');

    await predict('cluster', '--slurm');
    await predict('local', '--threads=1');
    await ended(at('cluster'));
    expect(textOf(at('cluster/cohort.csv'))).toBe(textOf(at('local/cohort.csv')));
  });
});
