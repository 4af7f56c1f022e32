// Trains organs-starter further, tests it and its recipe, and writes its card. The same command resumes.
// Usage: node tools/starters/organs.js DATA WORK --from MODEL [--threads N]
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { useBackend } from '@tomokit/backends';
import { writeManifest } from '@tomokit/datasets/node';
import { readVolume } from '@tomokit/volume-io/node';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { tomokit } from './cli.js';
import { describeStarter } from './organs/card.js';
import { emptyCase, modelLabelledCases, reshapedCases } from './organs/cases.js';
import { labelNames, listData } from './organs/data.js';
import { mosaic, writeFirstChannel } from './organs/sarcoma.js';
import { copiesOf, runTests, scansOf } from './organs/tests.js';
import { publishStarter } from './publish.js';

const { positionals, values: options } = parseArgs({
  allowPositionals: true,
  options: { from: { type: 'string' }, threads: { type: 'string', default: '1' } },
});
const [data, work] = positionals;
if (!work || !options.from) throw new Error('give DATA, WORK and --from, the starter to go on from');
const { labelled, unlabelled, shapes, chest, sarcomas, elsewhere } = listData(data);
const at = (...parts) => resolve(work, ...parts);

/** Trains with the `default` preset, changed by the YAML of `config`. Gives the path of the model. */
async function train(name, cases, { steps, from, config }) {
  const model = at(name, 'model.safetensors');
  if (existsSync(model)) return model;
  await writeManifest(
    at(`${name}.csv`),
    cases.map((entry) => ({ ...entry, labelNames })),
  );
  if (config) await writeFileAtomically(at(`${name}.yaml`), `${config}\n`);
  tomokit(
    ...['train', 'organs', at(`${name}.csv`), '--out', at(name), '--preset', 'default'],
    ...['--steps', steps, '--threads', options.threads],
    // So that none is held out for validation.
    ...['--only', ...cases.map((entry) => entry.name)],
    ...(from ? ['--from', from] : []),
    ...(config ? ['--config', at(`${name}.yaml`)] : []),
  );
  return model;
}

const labelledBy = (model, folder, unsureMm) =>
  modelLabelledCases(at(folder, `labels-${unsureMm}`), unlabelled, model, unsureMm);

await useBackend('simd', { threads: Number(options.threads) });
const known = [];
for (const entry of labelled) known.push([entry, ...(await reshapedCases(at('cases'), entry, shapes))]);
const limbs = sarcomas.map((entry) => ({ ...entry, image: at('sarcomas', `${entry.name}.nii`) }));
for (const { image, source } of limbs) await writeFirstChannel(image, source);
const limbsOf = (split) => limbs.filter((entry) => entry.split === split);
const empty = [
  await emptyCase(at('cases'), 'limbs', async () =>
    mosaic(await Promise.all(limbsOf('train').map(({ image }) => readVolume(image)))),
  ),
  await emptyCase(at('cases'), 'chest', () => readVolume(chest)),
];

const guessed = await labelledBy(options.from, 'all', 0);
const starter = await train('all/starter', [...known.flat(), ...guessed, ...empty], {
  steps: 6500,
  from: options.from,
  config: 'training: { rate: 0.002 }',
});

// These start from scratch, so nothing that they learn from has seen the held-out CT.
const folds = [];
for (const [fold, held] of labelled.entries()) {
  const [name, own] = [`without-${held.name}`, known.toSpliced(fold, 1).flat()];
  const first = await train(`${name}/first`, own, { steps: 1500 });
  // The first model misses much of a pancreas, so the second is free to find more round it.
  const second = await train(`${name}/second`, [...own, ...(await labelledBy(first, name, 15))], {
    steps: 1400,
    from: first,
  });
  folds.push(
    await train(`${name}/third`, [...own, ...(await labelledBy(second, name, 0)), ...empty], {
      steps: 1800,
      from: second,
    }),
  );
}

const results = { heldOut: [] };
for (const [fold, model] of folds.entries())
  results.heldOut.push(...(await runTests(model, copiesOf(labelled[fold]))));
results.starter = await runTests(
  starter,
  ...[...labelled, ...unlabelled].map(copiesOf),
  scansOf('validation', limbsOf('validation')),
  scansOf('test', [...limbsOf('test'), ...elsewhere]),
);
await writeFileAtomically(at('results.json'), JSON.stringify(results, null, 1));
console.log(`Wrote ${await publishStarter('organs-starter', starter, describeStarter(results))}`);
