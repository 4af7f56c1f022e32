import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { backendNames } from '@tomokit/backends';
import { startBackend } from './backend.js';
import { type Outcome, type Setup, availableRivals, measure, measureAlone } from './measure.js';
import { readOutcomes, writeOutcomes, writePage } from './report/files.js';
import { formatOutcomes, formatProgress } from './report/table.js';
import { searchTuning } from './search.js';
import { convolutions } from './workloads/convolutions.js';
import { chooseWorkloads, workloads } from './workloads/index.js';

const root = resolve(import.meta.dirname, '../../..');

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 1.');
}

function existing(path: string): string {
  if (existsSync(path)) return resolve(path);
  throw new InvalidArgumentError('It does not exist.');
}

async function runAll(names: string[], setup: Setup, json?: string): Promise<void> {
  const outcomes: Outcome[] = [];
  for (const name of names) {
    const startMs = performance.now();
    outcomes.push(await measure(name, workloads[name], setup));
    console.error(
      `${formatProgress(outcomes.at(-1)!)} [${Math.round((performance.now() - startMs) / 1000)} s]`,
    );
    if (json) await writeOutcomes(json, outcomes);
  }
  console.log(formatOutcomes(outcomes));
  if (outcomes.some(({ failure }) => failure)) process.exitCode = 1;
}

const list = Object.entries(workloads).map(([name, { title }]) => `  ${name.padEnd(26)}${title}`);

const command = new Command('benchmark')
  .description('Times tomokit and its peers in turns, with the same inputs and threads.')
  .argument('[workloads...]', 'names, or their first words, such as conv (default: all)')
  .option('--peers <folder>', 'where the peers are installed (default: .peers, if it exists)', existing)
  .option('--no-peers', 'run only what needs no Python')
  .addOption(
    new Option('--backend <name>', "tomokit's backend").choices(backendNames).default('simd' as const),
  )
  .option('--threads <count>', 'for every contender (default: all cores)', count)
  .option('--earlier <folder>', 'a built checkout of another commit, whose commands run too', existing)
  .option('--seed <number>', 'draws the shapes of conv-drawn', count, 1)
  .option('--node <program>', 'a second Node, on which tomokit runs too')
  .option(
    '--runs <count>',
    'timed runs of each contender (default: 3, or 1 for the slowest workloads)',
    count,
  )
  .option('--head <file>', 'an angiogram, instead of a phantom', existing)
  .option('--ct <file>', 'an abdominal CT, instead of a phantom; it is resampled to 512×512×100', existing)
  .option('--hippocampus <folder>', "the Decathlon's Task04_Hippocampus, for time-to-dice", existing)
  .option('--aneurysm-model <file>', 'a model of the paper preset, instead of an untrained one', existing)
  .option('--organ-model <file>', 'a trained model of the paper preset', existing)
  .option('--whole-window', "run the peer's sliding window on every tile, instead of extrapolating")
  .option('--work <folder>', 'keep the generated scans here, and use them again')
  .option('--json <file>', 'write the outcomes here, after each workload')
  .option('--alone', "run only tomokit's side, in this process, for a profiler")
  .option('--search', "time nothing else; try the WebGPU backend's tuning choices on this card")
  .option('--docs <json...>', 'time nothing; write these outcomes into RESULTS.md')
  .addHelpText('after', `\nWorkloads:\n${list.join('\n')}`)
  .action(async (words, { docs, work, json, alone, search, seed, ...options }) => {
    if (docs) return writePage(join(root, 'apps/benchmark/RESULTS.md'), await readOutcomes(docs));
    if (search) {
      await startBackend('webgpu');
      return console.log(await searchTuning());
    }
    Object.assign(workloads, convolutions(seed));
    const chosen = chooseWorkloads(words);
    const installed = existsSync(join(root, '.peers')) && join(root, '.peers');
    const peers = (options.peers ?? installed) || undefined;
    if (!peers && !alone)
      console.error('Without the peers. To install them: npm run peers -w apps/benchmark');

    // Whichever backend is timed, the fastest makes the inputs.
    const { threads, kernels } = await startBackend('simd', options.threads);
    const scans = createHash('sha256').update([options.head, options.ct].join()).digest('hex').slice(0, 8);
    const folder = work ? resolve(work, scans) : await mkdtemp(join(tmpdir(), 'tomokit-benchmark-'));
    await mkdir(folder, { recursive: true });
    const setup = {
      ...options,
      peers,
      kernels,
      folder,
      threads: ['wasm', 'cpu'].includes(options.backend) ? 1 : threads,
    };
    try {
      if (alone) {
        for (const name of chosen) console.log(`${name}: ${await measureAlone(workloads[name], setup)} s`);
      } else {
        const isWanted = (name: string) =>
          words.length > 0 || workloads[name].cost || availableRivals(workloads[name], setup).length > 0;
        await runAll(chosen.filter(isWanted), setup, json);
      }
    } finally {
      if (!work) await rm(folder, { recursive: true });
    }
  });

await command.parseAsync().catch((error: Error) => command.error(`error: ${error.message}`));
