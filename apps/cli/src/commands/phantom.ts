import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import type { Case } from '@tomokit/datasets';
import type { HeadOptions } from '@tomokit/phantoms';
import { type Random, type TaskOptions, TomokitError, createRandom, reportProgress } from '@tomokit/volume';
import { type TaskName, example, jsonOption, seedOption, taskArgument, wholeNumber } from '../options.js';
import { countOf, printResult } from '../output.js';
import { withProgress } from '../progress.js';

export interface PhantomCohortOptions extends TaskOptions {
  readonly cases: number;
  readonly out: string;
  readonly seed: number;
  /** Passed to each phantom. Abdomens use only the field of view and the spacing. */
  readonly phantom?: HeadOptions;
}

/** Aneurysms in successive heads: a cohort needs healthy scans, and scans with several. */
const aneurysmCounts = [1, 1, 2, 0];

async function writeHead(stem: string, random: Random, options: HeadOptions): Promise<Omit<Case, 'name'>> {
  const { formatPointPairs } = await import('@tomokit/annotations');
  const { createHeadPhantom } = await import('@tomokit/phantoms');
  const { writeVolume } = await import('@tomokit/volume-io/node');
  const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
  const { scan, aneurysms } = createHeadPhantom(random, options);
  const [image, annotation] = [`${stem}.nii.gz`, `${stem}-points.csv`];
  await writeVolume(image, scan);
  if (aneurysms.length === 0) return { image, annotation: 'none' };
  await writeFileAtomically(annotation, formatPointPairs(aneurysms));
  return { image, annotation };
}

async function writeAbdomen(stem: string, random: Random, options: HeadOptions): Promise<Omit<Case, 'name'>> {
  const { abdomenNames } = await import('@tomokit/datasets/internal');
  const { createAbdomenPhantom } = await import('@tomokit/phantoms');
  const { writeVolume } = await import('@tomokit/volume-io/node');
  const { scan, labels } = createAbdomenPhantom(random, options);
  const [image, label] = [`${stem}.nii.gz`, `${stem}-labels.nii.gz`];
  await writeVolume(image, scan);
  await writeVolume(label, labels);
  return { image, label, labelNames: abdomenNames };
}

/** Earlier phantoms of the same kind may be replaced; anyone's own manifest may not. */
async function protectManifest(manifest: string, prefix: string): Promise<void> {
  if (!existsSync(manifest)) return;
  const { readDataset } = await import('@tomokit/datasets/node');
  const earlier = await readDataset(manifest).catch(() => undefined);
  if (earlier?.cases.every(({ name }) => name.startsWith(prefix))) return;
  throw new TomokitError(
    'bad-argument',
    'this lists another data set, and would be overwritten: choose another folder',
    { file: manifest },
  );
}

/** Writes generated scans, their annotations and `manifest.csv`. A case depends only on the seed and its number. */
export async function writePhantoms(
  task: TaskName,
  options: PhantomCohortOptions,
): Promise<{ manifest: string; cases: Case[] }> {
  const { writeManifest } = await import('@tomokit/datasets/node');
  const [prefix, write] =
    task === 'aneurysm' ? ['phantom-head-', writeHead] : ['phantom-abdomen-', writeAbdomen];
  const manifest = join(options.out, 'manifest.csv');
  await protectManifest(manifest, prefix);
  const cases: Case[] = [];
  for (let done = 0; done < options.cases; done++) {
    await reportProgress(options, { stage: 'rendering', done, total: options.cases });
    const name = `${prefix}${String(done + 1).padStart(3, '0')}`;
    const phantom = { aneurysms: aneurysmCounts[done % aneurysmCounts.length], ...options.phantom };
    cases.push({
      name,
      ...(await write(resolve(options.out, name), createRandom(options.seed, done), phantom)),
    });
  }
  await writeManifest(manifest, cases);
  return { manifest, cases };
}

export function phantomCommand(): Command<[TaskName]> {
  return new Command('phantom')
    .description('generate a data set of synthetic heads or abdomens, ready to train on')
    .addArgument(taskArgument)
    .requiredOption('--cases <count>', 'how many scans', wholeNumber(1, 10_000))
    .requiredOption('--out <folder>', 'where the scans, annotations and manifest.csv go')
    .addOption(seedOption)
    .addOption(jsonOption)
    .addHelpText('after', example('tomokit phantom aneurysm --cases 8 --out heads'))
    .action(async (task, options) => {
      const result = await withProgress('phantom', (progress) =>
        writePhantoms(task, { ...options, ...progress }),
      );
      printResult(
        options,
        result,
        `Wrote ${countOf(result.cases.length, 'case')}, listed in ${result.manifest}`,
      );
    });
}
