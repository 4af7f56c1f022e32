import { expect, it } from 'vitest';
import { startPytorch } from '../src/contender.js';
import { race } from '../src/race.js';
import { formatOutcomes } from '../src/table.js';
import { workloads } from '../src/workloads.js';

const workload = { ...workloads['unet-patch'], title: 'Sums', warmUps: 1, runs: 3 };
const scripted = (runtime, times, result) => ({
  run: async () => ({ runtime, seconds: times.shift(), peakMiB: 10, result }),
});

it('leaves out warm-ups and takes ratios run by run', async () => {
  const outcome = await race(workload, [
    scripted('ours', [99, 1, 2, 4], [5]),
    scripted('peer', [1, 3, 2, 8], [5]),
  ]);
  expect(formatOutcomes([outcome]).split('\n')[2]).toBe(
    '| Sums | 2.00 s, 10 MiB | 3.00 s, 10 MiB | 2.00× (1.00–3.00) | 0e+0 |',
  );
});

it.each([[[1, 2.01]], [[1, NaN]], [[1]]])('reports no time for the wrong result %j', async (result) => {
  const contenders = [scripted('ours', [1], result), scripted('peer', [1], [1, 2])];
  await expect(race(workload, contenders)).rejects.toThrow('the results differ');
});

it('names a Python that does not exist', async () => {
  await expect(startPytorch('no-such-python', workload).run()).rejects.toThrow('no-such-python');
});
