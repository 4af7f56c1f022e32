import { join, resolve } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import type { Case } from '@tomokit/datasets';
import type { HeadOptions } from '@tomokit/phantoms';
import { countOf } from '@tomokit/runs/node/internal';
import { type Random, type TaskOptions, createRandom, reportProgress } from '@tomokit/volume';
import {
  type PaperTask,
  example,
  jsonOption,
  seedOption,
  paperTaskArgument,
  wholeNumber,
} from '../options.js';
import { printResult } from '../output.js';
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

interface Phantom {
  readonly entry: Case;
  readonly files: Record<string, string | Uint8Array>;
}

async function head(name: string, random: Random, options: HeadOptions): Promise<Phantom> {
  const { formatPointPairs } = await import('@tomokit/annotations');
  const { createHeadPhantom } = await import('@tomokit/phantoms');
  const { encodeVolume } = await import('@tomokit/volume-io');
  const { scan, aneurysms } = createHeadPhantom(random, options);
  const [image, annotation] = [`${name}.nii.gz`, `${name}-points.csv`];
  const files = { [image]: await encodeVolume(scan) };
  if (aneurysms.length === 0) return { entry: { name, image, annotation: 'none' }, files };
  return {
    entry: { name, image, annotation },
    files: { ...files, [annotation]: formatPointPairs(aneurysms) },
  };
}

async function abdomen(name: string, random: Random, options: HeadOptions): Promise<Phantom> {
  const { abdomenNames } = await import('@tomokit/datasets/internal');
  const { createAbdomenPhantom } = await import('@tomokit/phantoms');
  const { encodeVolume } = await import('@tomokit/volume-io');
  const { scan, labels } = createAbdomenPhantom(random, options);
  const [image, label] = [`${name}.nii.gz`, `${name}-labels.nii.gz`];
  const files = { [image]: await encodeVolume(scan), [label]: await encodeVolume(labels) };
  return { entry: { name, image, label, labelNames: abdomenNames }, files };
}

const phantoms = { aneurysm: ['phantom-head-', head], organs: ['phantom-abdomen-', abdomen] } as const;

/** Writes generated scans, their annotations and `manifest.csv`. A case depends only on the seed and its number. */
export async function writePhantoms(
  task: PaperTask,
  options: PhantomCohortOptions,
): Promise<{ manifest: string; cases: Case[] }> {
  const { formatManifest } = await import('@tomokit/datasets');
  const { mapPaths } = await import('@tomokit/datasets/internal');
  const { readDataset } = await import('@tomokit/datasets/node');
  const { openOwnFiles } = await import('@tomokit/volume/node/internal');
  const [prefix, render] = phantoms[task];
  const [mark, manifest] = ['manifest.csv', join(options.out, 'manifest.csv')];
  const listsPhantoms = async () =>
    (await readDataset(manifest).catch(() => undefined))?.cases.every(({ name }) => name.startsWith(prefix));
  const own = await openOwnFiles(options.out, {
    mark,
    isOurs: async (name) => name !== mark || Boolean(await listsPhantoms()),
  });
  await own.protect([mark, ...own.names]);
  const cases: Case[] = [];
  for (let done = 0; done < options.cases; done++) {
    await reportProgress(options, { stage: 'rendering', done, total: options.cases });
    const name = `${prefix}${String(done + 1).padStart(3, '0')}`;
    const phantom = { aneurysms: aneurysmCounts[done % aneurysmCounts.length], ...options.phantom };
    const { entry, files } = await render(name, createRandom(options.seed, done), phantom);
    await own.write(files);
    cases.push(entry);
  }
  await own.write({ [mark]: formatManifest(cases) });
  return { manifest, cases: cases.map((entry) => mapPaths(entry, (file) => resolve(options.out, file))) };
}

export function phantomCommand(): Command<[PaperTask]> {
  return new Command('phantom')
    .description('generate a data set of synthetic heads or abdomens, ready to train on')
    .addArgument(paperTaskArgument)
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
