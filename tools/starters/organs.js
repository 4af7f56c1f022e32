// Retrains organs-starter with the CLI, and measures it by leave-one-out. The same command resumes.
// Usage: node tools/starters/organs.js DATA WORK [options for train and segment, such as --threads 4]
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { useBackend } from '@tomokit/backends';
import { writeManifest } from '@tomokit/datasets/node';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { labelMapOn, toLabelMap } from '@tomokit/volume';
import { readVolume, writeVolume } from '@tomokit/volume-io/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { tomokit } from './cli.js';
import { describeStarter } from './organs/card.js';
import { consensus, labelNames } from './organs/consensus.js';
import { listData } from './organs/data.js';
import { prune } from './organs/prune.js';
import { reshape } from './organs/reshape.js';
import { publishStarter } from './publish.js';

const [data, work, ...options] = process.argv.slice(2);
const { labelled, unlabelled, shapes } = listData(data);
const seeds = [0, 1];
const at = (...parts) => resolve(work, ...parts);
const readLabels = async (path) => toLabelMap(await readVolume(path));

async function manifestOf(name, cases) {
  await writeManifest(at(`${name}.csv`), cases);
  return at(`${name}.csv`);
}

/** Gives the path of the model. */
async function train(name, cases, settings) {
  tomokit('train', 'organs', await manifestOf(name, cases), '--out', at(name), ...settings, ...options);
  return at(name, 'model.safetensors');
}

/** Gives the paths of the label maps. */
async function segment(name, cases, model) {
  tomokit('segment', await manifestOf(name, cases), '--model', model, '--out', at(name), ...options);
  return cases.map((entry) => at(name, entry.name, 'labels.nii.gz'));
}

/** `plan` gives each training its further cases and settings. The result has each fold's models, by seed. */
async function leaveOneOut(name, plan) {
  const models = labelled.map(() => []);
  for (const seed of seeds) {
    const folder = `${name}/seed${seed}`;
    for (const [fold, held] of labelled.entries()) {
      const { more = [], settings } = plan(fold, seed);
      const cases = [...labelled.toSpliced(fold, 1), ...more];
      const model = await train(`${folder}/without-${held.name}`, cases, [...settings, '--seed', seed]);
      const [predicted] = await segment(`${folder}/held-out-${held.name}`, [held], model);
      await writeVolume(at(folder, 'predictions', `${held.name}.nii.gz`), await readLabels(predicted));
      models[fold].push(model);
    }
    const truth = await manifestOf('labelled', labelled);
    tomokit(
      'evaluate',
      'organs',
      '--truth',
      truth,
      '--pred',
      at(folder, 'predictions'),
      '--out',
      at(folder, 'scores'),
      '--pictures',
      0,
    );
  }
  return models;
}

/** The unlabelled CTs, with what these models agree on. A model has a vote for each time that it is listed. */
async function modelLabelled(name, models) {
  const opinions = new Map();
  for (const model of new Set(models))
    opinions.set(model, await segment(`${name}/model${opinions.size}`, unlabelled, model));
  const cases = unlabelled.map((entry) => ({
    ...entry,
    label: at(name, `${entry.name}.nii.gz`),
    labelNames,
  }));
  for (const [i, { label }] of cases.entries()) {
    const maps = await Promise.all(models.map((model) => readLabels(opinions.get(model)[i])));
    await writeVolume(label, consensus(maps));
  }
  return cases;
}

/** A labelled case again, with the organs of one of the shapes. */
async function reshaped({ name, image, label }, { path, organs }) {
  const entry = {
    name: `${name}-reshaped`,
    image: at(`reshaped/${name}.nii.gz`),
    label: at(`reshaped/${name}-labels.nii.gz`),
  };
  if (existsSync(entry.label)) return entry;
  const map = await readLabels(path);
  const shape = labelMapOn(
    map,
    map.data.map((value) => 1 + organs.findIndex((values) => values.includes(value))),
  );
  const made = reshape({ scan: await readVolume(image), labels: await readLabels(label) }, shape);
  await writeVolume(entry.image, made.scan);
  await writeVolume(entry.label, made.labels);
  return entry;
}

await useBackend('simd', { threads: 1 });
const variants = [];
for (const [i, entry] of labelled.entries()) variants.push(await reshaped(entry, shapes[i % shapes.length]));

const teachers = await leaveOneOut('default', () => ({ settings: ['--steps', 1700] }));

// No teacher of a fold has seen its held-out CT.
const taught = [];
for (const [fold, { name }] of labelled.entries())
  taught.push(await modelLabelled(`labels/without-${name}`, teachers[fold]));
const students = await leaveOneOut('self-trained', (fold, seed) => ({
  more: [...variants.toSpliced(fold, 1), ...taught[fold]],
  settings: ['--from', teachers[fold][seeds.indexOf(seed)], '--steps', 1500],
}));

// A wider network that knows every labelled CT has half the votes, and then goes on to be the starter.
const known = [...labelled, ...variants];
await writeFileAtomically(at('wide.yaml'), 'architecture: { width: 24 }\n');
const wide = await train('wide', known, ['--config', at('wide.yaml'), '--steps', 6000]);
const voters = [...students.flat(), ...students.flat().fill(wide)];
const guessed = await modelLabelled('labels/all', voters);
const long = await train('long', [...known, ...guessed], ['--from', wide, '--steps', 18_000]);

// It is pruned to under 6 MB. The pancreas grows into what is ignored, so that is background at the end.
await writeFileAtomically(
  at('pruned.safetensors'),
  encodeModel(prune(decodeModel(await readBytes(long)), 22)),
);
await writeFileAtomically(at('final.yaml'), 'training: { rate: 0.0015 }\n');
const firm = guessed.map((entry) => ({ ...entry, labelNames: { ...labelNames, 255: 'background' } }));
const settings = ['--from', at('pruned.safetensors'), '--config', at('final.yaml'), '--steps', 4000];
const model = await train('final', [...known, ...firm], settings);
const card = describeStarter(seeds.map((seed) => at(`self-trained/seed${seed}/scores/cases.csv`)));
console.log(`Wrote ${await publishStarter('organs-starter', model, card)}`);
