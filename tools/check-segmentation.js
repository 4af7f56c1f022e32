// Scores `train segmentation`, with its default, on the Decathlon's hippocampi, on CT, PET and MR of sarcomas and
// on three CTs; and compares the networks of SCONet's paper on the hippocampi.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { useBackend } from '@tomokit/backends';
import { loadChannels, loadOrgans, readDataset, writeManifest } from '@tomokit/datasets/node';
import { compare, crossValidate, evaluate, segment, train } from '@tomokit/runs/node';
import { connectedComponents, labelMapOn, valueRange } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { onProcessorClock } from './segmentation/equal-time.js';
import { checkNetworks } from './segmentation/networks.js';
import { checkOrgans } from './segmentation/organs.js';

// --steps and --cases shorten every training and cohort, to try the script. A sarcoma fold has 1,000 steps.
// --minutes is the processor time of each training in `networks` and `organs`.
const { values, positionals } = parseArgs({
  options: Object.fromEntries(
    ['steps', 'cases', 'minutes', 'peers'].map((name) => [name, { type: 'string' }]),
  ),
  allowPositionals: true,
});
const [data, out, ...asked] = positionals.map((word, i) => (i < 2 ? resolve(word) : word));
const onStatus = (line) => console.error(line);
const steps = values.steps && Number(values.steps);
const casesOf = async (name) =>
  (await readDataset(join(data, 'tasks', name))).cases.slice(0, Number(values.cases ?? Infinity));
const describe = ({ summary: { overall } }) => `Dice ${overall.dice.mean.toFixed(4)}`;

/** Cases 2k − 1 and 2k may be one person's two sides. The benchmark holds out the same. */
const hippocampi = async () =>
  (await casesOf('Task04_Hippocampus')).map((entry) => {
    const patient = Math.ceil(Number(/\d+$/.exec(entry.name)[0]) / 2);
    return { ...entry, patient: `p${patient}`, split: patient % 5 ? 'train' : 'test' };
  });

async function hippocampus(minutes) {
  const cases = await hippocampi();
  const [truth, test, run, pred, scores] = ['all.csv', 'test.csv', 'run', 'found', 'scores'].map((name) =>
    join(out, `hippocampus-${minutes}`, name),
  );
  await writeManifest(truth, cases);
  await writeManifest(
    test,
    cases.filter(({ split }) => split === 'test'),
  );
  const result = await train('segmentation', truth, {
    out: run,
    onStatus,
    ...(steps ? { steps } : { minutes }),
  });
  await segment([test], { model: result.model, out: pred });
  const { evaluation } = await evaluate('segmentation', { truth, pred, out: scores });
  console.log(
    `Hippocampus: ${describe(evaluation)} on ${evaluation.cases.length} held-out cases, after ${result.steps} steps in ${(result.seconds / 60).toFixed(1)} minutes`,
  );
}

/** The voxels above a share of the scan's highest uptake; or only their largest part. */
function threshold(pet, share, isLargest) {
  const least = share * valueRange(pet.data)[1];
  const mask = labelMapOn(pet, new Uint8Array(pet.data.map((value) => +(value >= least))));
  if (!isLargest) return mask;
  const { ids, components } = connectedComponents(mask);
  const [{ id }] = components.toSorted((a, b) => b.voxels - a.voxels);
  return labelMapOn(pet, new Uint8Array(ids.data.map((own) => +(own === id))));
}

/** The rule that does best on these very cases, which favours the baseline. */
async function petBaseline(cases, pred) {
  const loaded = [];
  for (const entry of cases)
    loaded.push([(await loadChannels(entry))[1], (await loadOrgans(entry)).labels.data]);
  const dice = (a, b) =>
    (2 * a.filter((one, i) => one && b[i]).length) / (a.filter(Boolean).length + b.filter(Boolean).length);
  const rules = [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5].flatMap((share) =>
    [false, true].map((isLargest) => [share, isLargest]),
  );
  const scores = rules.map((rule) =>
    loaded.reduce((sum, [pet, truth]) => sum + dice(threshold(pet, ...rule).data, truth), 0),
  );
  const best = rules[scores.indexOf(Math.max(...scores))];
  for (const [i, { name }] of cases.entries())
    await writeVolume(join(pred, `${name}.nii.gz`), threshold(loaded[i][0], ...best));
  return `PET above ${100 * best[0]}% of its peak${best[1] ? ', largest part' : ''}`;
}

async function sarcoma() {
  const cases = await casesOf('Sarcoma_PET_CT_MR');
  const at = (...parts) => join(out, 'sarcoma', ...parts);
  const names = ['ct', 'pet', 'mr'];
  const fileOf = (entry, name) => at('scans', `${entry.name}-${name}.nii.gz`);
  for (const entry of cases)
    for (const [i, channel] of (await loadChannels(entry)).entries())
      if (!existsSync(fileOf(entry, names[i]))) await writeVolume(fileOf(entry, names[i]), channel);
  const arms = { all: names, ...Object.fromEntries(names.map((name) => [name, [name]])) };
  let all;
  // `compare` pairs only results of the same scans, which single channels are not.
  function against(other) {
    const gaps = other.cases.map(
      ({ name, score }) => all.cases.find((one) => one.name === name).score[0].dice - score[0].dice,
    );
    return other === all
      ? ''
      : `; all channels do better in ${gaps.filter((gap) => gap > 0).length} of ${gaps.length} cases`;
  }
  for (const [arm, channelNames] of Object.entries(arms)) {
    const listed = cases.map((entry) => ({
      ...entry,
      channelNames,
      channelFiles: channelNames.map((name) => fileOf(entry, name)),
    }));
    await writeManifest(at(`${arm}.csv`), listed);
    const { evaluation } = await crossValidate('segmentation', at(`${arm}.csv`), {
      out: at(arm),
      steps: steps || 1000,
      onStatus,
    });
    all ??= evaluation;
    console.log(
      `Sarcoma, five folds, ${channelNames.join(' and ')}: ${describe(evaluation)}${against(evaluation)}`,
    );
  }
  const rule = await petBaseline(cases, at('masks'));
  const { evaluation } = await evaluate('segmentation', {
    truth: at('all.csv'),
    pred: at('masks'),
    out: at('threshold'),
  });
  console.log(`Sarcoma, ${rule}: ${describe(evaluation)}${against(evaluation)}`);
  await compare(at('threshold'), at('all'), { out: at('all-against-threshold') });
}

function pytorch() {
  const options = [
    '--hippocampus',
    join(data, 'tasks/Task04_Hippocampus'),
    ...(values.peers ? ['--peers', values.peers] : []),
  ];
  const program = join(import.meta.dirname, '../apps/benchmark/dist/main.js');
  process.exitCode = spawnSync(process.execPath, [program, 'time-to-dice', ...options], {
    stdio: 'inherit',
  }).status;
}

const length = { steps, minutes: values.minutes && Number(values.minutes), onStatus };
const checks = {
  5: () => hippocampus(5),
  15: () => hippocampus(15),
  60: () => hippocampus(60),
  pytorch,
  sarcoma,
  // These change the clock, so they come last.
  networks: () =>
    onProcessorClock(async () => checkNetworks(await hippocampi(), join(out, 'networks'), length)),
  organs: () => onProcessorClock(() => checkOrgans(data, join(out, 'organs'), length)),
};
if (out === undefined || asked.some((name) => !(name in checks))) {
  console.error(
    `usage: node tools/check-segmentation.js DATA_DIR OUT_DIR [${Object.keys(checks).join(' ')}]`,
  );
  process.exit(2);
}
await useBackend('simd', { tuneEngine: true });
for (const [name, check] of Object.entries(checks))
  if (asked.length === 0 || asked.includes(name)) await check();
