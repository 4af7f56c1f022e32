import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { describe, expect, it } from 'vitest';
import { startContender } from '../src/contender.js';
import { race } from '../src/race.js';
import { readOutcomes, writeOutcomes, writePage } from '../src/report/files.js';
import { formatOutcomes } from '../src/report/table.js';
import { python } from '../src/workload.js';
import { chooseWorkloads, workloads } from '../src/workloads/index.js';

function scripted(name, times, result = [[5]], side = {}, calls = []) {
  const next = (request) => {
    calls.push(`${name} ${request}`);
    return { seconds: times.shift(), peakMiB: 10, version: 'Node 20' };
  };
  return {
    side: { name, ...side },
    contender: { check: async () => ({ run: next('check'), result }), time: async () => next('time') },
  };
}

async function outcomeOf(name, ourSeconds, theirSeconds, more = {}) {
  const entrants = [scripted('ours', [9, ourSeconds]), scripted('peer', [9, theirSeconds])];
  const [ours, ...rivals] = await race({ runs: 1, target: 2 }, entrants);
  return { name, title: name, conditions: 'A machine', ours, rivals, ...more };
}

describe('race', () => {
  it('checks first, takes turns, leaves out warm-ups and takes ratios round by round', async () => {
    const calls = [];
    const [ours, peer, slow] = await race({ warmUps: 1, runs: 3 }, [
      scripted('ours', [99, 99, 1, 2, 4], [[5]], {}, calls),
      scripted('peer', [1, 1, 3, 2, 8], [[5]], {}, calls),
      scripted('slow', [40], [[5]], { once: true }, calls),
    ]);
    const rounds = Array(4).fill(['ours time', 'peer time']).flat();
    expect(calls).toEqual(['ours check', 'peer check', 'slow check', ...rounds]);
    expect(ours.seconds).toEqual({ median: 2, least: 1, most: 4 });
    expect(peer.ratio).toEqual({ median: 2, least: 1, most: 3 });
    expect(slow.ratio).toEqual({ median: 20, least: 10, most: 40 });
  });

  it.each([
    ['a wrong value', [[1, 2.01]], [[1, 2]]],
    ['NaN', [[1, NaN]], [[1, 2]]],
    ['a short result', [[1]], [[1, 2]]],
    ['a wrong part beside a large one', [[1e6], [1.01]], [[1e6], [1]]],
    ['no result', [], []],
    ['only zeros', [[0]], [[0]]],
  ])('gives no time for %s', async (_, ours, theirs) => {
    const entrants = [scripted('ours', [1], ours), scripted('peer', [1], theirs)];
    await expect(race({}, entrants)).rejects.toThrow('the result of peer differs');
  });

  it('measures labels against the labelled voxels, not the background', async () => {
    const mask = (count) => [new Uint8Array(1e6).fill(1, 0, count)];
    const entrants = [scripted('ours', [1], mask(9)), scripted('peer', [1], mask(10))];
    await expect(race({ compare: 'labels' }, entrants)).rejects.toThrow('differs by 0.1,');
  });

  it('names a Python that does not exist', async () => {
    const contender = startContender('no-such-python', python('PyTorch', 'unet.tile'), { threads: 1 });
    await expect(contender.time()).rejects.toThrow('no-such-python');
  });
});

describe('the report', () => {
  it.each([
    [2, {}, '| 2.00× (one run) | 2×: met |'],
    [1.999, {}, '| 1.99× (one run) | 2×: **missed** |'],
    [3, { limits: { peakMiB: 8 } }, 'GiB: **missed** |'],
    [3, { caveat: 'untrained model' }, '| 2×: not judged (untrained model) |'],
  ])('judges a ratio of %d with %j', async (ratio, more, cells) => {
    expect(formatOutcomes([await outcomeOf('sums', 1, ratio, more)])).toContain(cells);
  });

  it('writes the latest outcome of each workload between the markers, and nothing else', async () => {
    const folder = scratchFolder();
    const [first, second, page] = ['1.json', '2.json', 'speed.md'].map((name) => join(folder, name));
    await writeOutcomes(first, [await outcomeOf('sums', 1, 7), await outcomeOf('products', 1, 4)]);
    await writeOutcomes(second, [await outcomeOf('sums', 1, 1.5)]);
    writeFileSync(page, 'Before\n<!-- benchmark:start -->\nstale\n<!-- benchmark:end -->\nAfter\n');
    await writePage(page, await readOutcomes([first, second]));
    const text = readFileSync(page, 'utf8');
    expect(text).toMatch(/^Before\n.*\(speed\.svg\).*sums.*1\.50×.*products.*4\.00×.*-->\nAfter\n$/s);
    expect(text).not.toMatch(/stale|7\.00×/);
    expect(readFileSync(join(folder, 'speed.svg'), 'utf8')).toContain('1.50× peer, missed');
  });
});

describe('the workloads', () => {
  it('are chosen by name or by first words', () => {
    expect(chooseWorkloads(['segment', 'file'])).toEqual(['segment', 'file-read', 'file-write']);
    expect(() => chooseWorkloads(['til'])).toThrow('no workload "til"');
  });

  it('name only Python tasks that exist', () => {
    const sides = Object.values(workloads).flatMap(({ rivals }) => rivals);
    for (const { task } of sides.filter(({ language }) => language === 'python')) {
      const [module, name] = task.split('.');
      expect(readFileSync(join(import.meta.dirname, `../peers/${module}.py`), 'utf8')).toContain(
        `\ndef ${name}(job):`,
      );
    }
  });

  // The references are hand counts of the papers' layers.
  it.each([
    ['cost-sconet-paper', 1_255_365, 116.96],
    ['cost-sconet-paper-64', 1_255_365, 214.3],
    ['cost-unet-paper', 19_073_665, 103.0],
  ])('%s counts as by hand', (name, parameters, billions) => {
    expect(workloads[name].cost.parameters).toBe(parameters);
    expect(workloads[name].cost.multiplyAdds / 1e9).toBeCloseTo(billions, 1);
  });
});
