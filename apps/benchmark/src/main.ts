import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command, Option } from '@commander-js/extra-typings';
import { backendNames, useBackend } from '@tomokit/backends';
import { startPytorch, startTomokit } from './contender.js';
import { type Outcome, race } from './race.js';
import { formatOutcomes } from './table.js';
import { encodeTensors, workloads } from './workloads.js';

const allNames = Object.keys(workloads) as (keyof typeof workloads)[];

const command = new Command('benchmark')
  .description('Times tomokit and PyTorch in turns, with the same weights, inputs and threads.')
  .addArgument(new Argument('[workloads...]', 'which to run (default: all)').choices(allNames))
  .option('--python <program>', 'a Python with torch and safetensors; without it, only tomokit is timed')
  .addOption(
    new Option('--backend <name>', "tomokit's backend").choices(backendNames).default('simd' as const),
  )
  .option('--threads <count>', 'for both (default: as many as the backend takes)', Number)
  .option('--json', 'print JSON instead of a table')
  .action(async (names, { python, backend, json, ...options }) => {
    const { threads } = await useBackend(backend, options);
    const folder = await mkdtemp(join(tmpdir(), 'tomokit-benchmark-'));
    const outcomes: Outcome[] = [];
    try {
      for (const name of names.length > 0 ? names : allNames) {
        const job = {
          ...workloads[name],
          backend,
          threads,
          tensorsFile: join(folder, `${name}.safetensors`),
        };
        console.error(`${job.title}…`);
        await writeFile(job.tensorsFile, encodeTensors(job));
        const contenders = [startTomokit(job), ...(python ? [startPytorch(python, job)] : [])];
        outcomes.push(await race(job, contenders).finally(() => contenders.forEach((each) => each.stop())));
      }
    } finally {
      await rm(folder, { recursive: true });
    }
    const processor = cpus()[0].model;
    const table = `${processor}, ${threads} threads\n\n${formatOutcomes(outcomes)}`;
    console.log(json ? JSON.stringify({ processor, threads, outcomes }, null, 2) : table);
  });

await command.parseAsync().catch((error: Error) => command.error(`error: ${error.message}`));
