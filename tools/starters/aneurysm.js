// Retrains aneurysm-starter, chooses its threshold, tests it and writes its card. The same command resumes.
// Usage: node tools/starters/aneurysm.js DATA WORK [--threads N] [--from MODEL]
// --from skips the first stage and goes on from an earlier starter's file, which is then tested too, for comparison.
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { trainAneurysmModel } from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { readModel, writeModel } from '@tomokit/model-file/node';
import { openDiskCheckpoints } from '@tomokit/training/node';
import { readVolume } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { describeStarter } from './aneurysm/card.js';
import { testSets, validationSets } from './aneurysm/held-out-sets.js';
import { splitHead } from './aneurysm/real-head.js';
import { pickThreshold, scoreSets, tabulate } from './aneurysm/score.js';
import { processing, stages } from './aneurysm/stages.js';
import { trainingCases } from './aneurysm/training-set.js';
import { listTrees, splitTrees } from './aneurysm/trees.js';
import { publishStarter } from './publish.js';

const { positionals, values: options } = parseArgs({
  allowPositionals: true,
  options: { threads: { type: 'string' }, from: { type: 'string' } },
});
const [data, work] = positionals;
const at = (name) => resolve(work, name);
const seed = 0;
const logEvery = 100;

await mkdir(work, { recursive: true });
await useBackend('simd', { threads: options.threads && Number(options.threads), tuneEngine: true });
const trees = splitTrees(await listTrees(resolve(data, 'arteries')));
const [head, siphon, otherSiphon] = await Promise.all(
  ['tof_head_1p5T', 'vtrails_ica_01', 'vtrails_ica_02'].map((name) =>
    readVolume(resolve(data, `mra/${name}.nii.gz`)),
  ),
);
const { left, right } = await splitHead(head);

/** Gives the path of the stage's model, which is trained only if it is missing. */
async function train(stage, startPath) {
  const path = at(`${stage}.safetensors`);
  if (existsSync(path)) return path;
  const from = startPath && (await readModel(startPath));
  let losses = 0;
  const cases = await trainingCases({ trees: trees.train, head: left, siphon, seed });
  const { metadata, weights } = await trainAneurysmModel(cases, {
    preset: stages[stage],
    from,
    seed,
    checkpoints: openDiskCheckpoints(at(`${stage}.checkpoint`)),
    onProgress({ stage: doing, done, total }) {
      if (doing === 'preparing cases' && done % logEvery === 0)
        console.log(`Rendered ${done} of ${total} cases`);
    },
    onStep({ step, steps, loss }) {
      losses += loss;
      if (step % logEvery !== 0) return;
      console.log(`The ${stage} stage, step ${step} of ${steps}: loss ${(losses / logEvery).toFixed(3)}`);
      losses = 0;
    },
  });
  const trainedSteps = metadata.card.trainedSteps + (from?.metadata.card.trainedSteps ?? 0);
  const card = { ...metadata.card, trainedSteps };
  await writeModel(path, { metadata: { ...metadata, preprocessing: processing, card }, weights });
  return path;
}

async function score(name, model, sets) {
  const path = at(`${name}.json`);
  if (!existsSync(path))
    await writeFileAtomically(path, JSON.stringify(await scoreSets(await readModel(model), sets)));
  return JSON.parse(await readText(path));
}

const model = await train('last', options.from ?? (await train('first')));
const validation = await score(
  'validation',
  model,
  validationSets({ trees: trees.validation, head: left, seed }),
);
const threshold = pickThreshold(validation);
console.log(`The threshold is ${threshold}`);
console.table(tabulate(validation, threshold));

const healthy = { head: right.scan, siphon: otherSiphon };
const sets = testSets({ trees: trees.test, head: right, healthy, seed });
const tests = await score('tests', model, sets);
console.table(tabulate(tests, threshold));
if (options.from) {
  console.log('The earlier starter, at its own threshold');
  const { metadata } = await readModel(options.from);
  console.table(tabulate(await score('tests-before', options.from, sets), metadata.threshold));
}

const card = {
  ...describeStarter({ trees, tests, threshold, isContinued: Boolean(options.from) }),
  // This recipe is for crops full of grafts. Without it, fine-tuning follows the preset.
  preset: 'large',
  recipe: undefined,
};
console.table(card.results);
console.log(`Wrote ${await publishStarter('aneurysm-starter', model, { ...card, threshold })}`);
