// The defaults of `segmentation` and `organs`, leaving out each of three CTs in turn, with the same processor time.
import { join } from 'node:path';
import { writeManifest } from '@tomokit/datasets/node';
import { crossValidate, estimateTraining } from '@tomokit/runs/node';
import { labelNames, listData } from '../starters/organs/data.js';
import { describeEffort, measuredOnce, readEffort } from './equal-time.js';

export async function checkOrgans(data, out, { minutes = 2, steps, onStatus }) {
  const [manifest, { labelled }] = [join(out, 'labelled.csv'), listData(data)];
  await writeManifest(
    manifest,
    // Two are cut to a soft-tissue window, so their values cannot tell that they are CTs.
    labelled.map((entry) => ({ ...entry, labelNames, channelNames: ['CT'], channelFiles: [entry.image] })),
  );

  /** Prints the task's scores, and gives the mean time of a fold's steps. */
  async function score(task, length) {
    const options = { out: join(out, task), folds: labelled.length, onStatus, ...length };
    const { cases, summary } = (await crossValidate(task, manifest, options)).evaluation;
    const efforts = await Promise.all(labelled.map((_, i) => readEffort(join(out, task, `fold${i + 1}`))));
    console.log(`${task}: mean Dice ${summary.overall.dice.mean.toFixed(3)}`);
    console.log(`  folds of ${efforts.map(describeEffort).join(', ')} of processor time`);
    for (const organ of Object.values(labelNames).filter((name) => name !== 'ignore')) {
      const dice = cases.map(({ score }) => score.find((one) => one.organ === organ).dice);
      const each = cases.map(({ name }, i) => `${name} ${dice[i].toFixed(3)}`).join(', ');
      console.log(`  ${organ}: ${(dice.reduce((a, b) => a + b) / dice.length).toFixed(3)} (${each})`);
    }
    return efforts.reduce((sum, { seconds }) => sum + seconds, 0) / efforts.length;
  }

  // `minutes` also chooses the size, and keeps some time back. `organs` gets what the steps really took.
  const seconds = await score('segmentation', steps ? { steps } : { minutes });
  const timed = () => estimateTraining('organs', manifest, { steps: 1e6 });
  const length = await measuredOnce(join(out, 'length.json'), async () => ({
    steps: steps ?? Math.round(seconds / (await timed()).secondsPerStep),
  }));
  await score('organs', length);
}
