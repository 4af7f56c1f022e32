// Retrains aneurysm-starter with the CLI, chooses its threshold, and tests it. The same command resumes.
// Usage: node tools/starters/aneurysm.js DATA WORK [options for train and detect, such as --threads 4]
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { sweepThresholds } from '@tomokit/aneurysm-detection';
import { useBackend } from '@tomokit/backends';
import { readDataset } from '@tomokit/datasets/node';
import { candidateThresholds, chooseThreshold } from '@tomokit/experiments';
import { sweepCases } from '@tomokit/experiments/node';
import { decodeModel } from '@tomokit/model-file';
import { readVolume } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { describeStarter } from './aneurysm/card.js';
import { writeCohort } from './aneurysm/cohort.js';
import { splitHead } from './aneurysm/real-head.js';
import { testGrafts, testTrees } from './aneurysm/test-sets.js';
import { trainingScans, validationScans } from './aneurysm/training-set.js';
import { listTrees, splitTrees } from './aneurysm/trees.js';
import { tomokit } from './cli.js';
import { publishStarter } from './publish.js';

const [data, work, ...options] = process.argv.slice(2);
const at = (...parts) => resolve(work, ...parts);
const seed = 0;
/** Half the target, since seven patients give a rough estimate. */
const maxFalsePositives = 0.15;

/** Gives the path of the manifest. `scans` are made only if it is missing. */
async function cohort(name, scans) {
  if (!existsSync(at(`${name}.csv`))) await writeCohort(at(name), scans);
  return at(`${name}.csv`);
}

function train(name, manifest, ...start) {
  const config = resolve(import.meta.dirname, `aneurysm/${name}.yaml`);
  tomokit('train', 'aneurysm', manifest, '--out', at(name), '--config', config, ...start, ...options);
  return at(name, 'model.safetensors');
}

async function validate(model, name, manifest) {
  tomokit('detect', manifest, '--model', model, '--out', at('found', name), ...options);
  const { threshold: usual, preprocessing } = decodeModel(await readBytes(model)).metadata;
  const sweep = await sweepCases((await readDataset(manifest)).cases, at('found', name), {
    thresholds: candidateThresholds(usual),
    detect: (probability, thresholds) =>
      sweepThresholds(probability, { thresholds, minVolumeMm3: preprocessing.minVolumeMm3 }),
  });
  return chooseThreshold(sweep, { maxFalsePositives, usual });
}

await useBackend('simd', { threads: 1 });
const trees = splitTrees(await listTrees(resolve(data, 'arteries')));
const [head, siphon, otherSiphon] = await Promise.all(
  ['tof_head_1p5T', 'vtrails_ica_01', 'vtrails_ica_02'].map((name) =>
    readVolume(resolve(data, `mra/${name}.nii.gz`)),
  ),
);
const { left, right } = await splitHead(head);
const training = await cohort('train', trainingScans({ trees: trees.train, head: left, siphon, seed }));
const validation = {
  varied: await cohort('validation', validationScans({ trees: trees.validation, head: left, seed })),
  sharp: await cohort('validation-sharp', testTrees({ trees: trees.validation, head: left, seed })),
};
const tests = {
  trees: await cohort('test-trees', testTrees({ trees: trees.test, head: right, seed })),
  grafts: await cohort('test-grafts', testGrafts({ trees: trees.test, head: right, seed })),
  real: await cohort('test-real', [
    { name: 'right-half', scan: right.scan, pairs: [] },
    { name: 'siphon', scan: otherSiphon, pairs: [] },
  ]),
};

const first = train('first', training, '--preset', 'large');
const model = train('second', training, '--from', first);
// Sharp scans show more of the walls' own bumps, so the threshold must suit both renderers.
const choices = [];
for (const [name, manifest] of Object.entries(validation))
  choices.push(await validate(model, name, manifest));
console.table(choices, ['threshold', 'found', 'lesions', 'falsePositivesPerCase']);
const threshold = Math.max(...choices.map((choice) => choice.threshold));
const summaries = {};
for (const [name, manifest] of Object.entries(tests)) {
  const [found, scores] = [at('found', name), at('scores', name)];
  tomokit('detect', manifest, '--model', model, '--threshold', threshold, '--out', found, ...options);
  tomokit('evaluate', 'aneurysm', '--truth', manifest, '--pred', found, '--out', scores);
  summaries[name] = resolve(scores, 'summary.json');
}
const stepsOf = async (path) => decodeModel(await readBytes(path)).metadata.card.trainedSteps;
const card = {
  ...describeStarter(trees, summaries),
  trainedSteps: (await stepsOf(first)) + (await stepsOf(model)),
  // This recipe is for crops full of grafts. Without it, fine-tuning follows the preset.
  preset: 'large',
  recipe: undefined,
};
console.log(`Wrote ${await publishStarter('aneurysm-starter', model, { ...card, threshold })}`);
