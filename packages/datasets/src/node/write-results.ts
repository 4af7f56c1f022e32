import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { formatTable } from '@tomokit/annotations';
import type { ModelFile } from '@tomokit/model-file';
import { type LabelMap, type TaskOptions, TomokitError, type Volume } from '@tomokit/volume';
import { checkVolume, tracked, wrongArgument } from '@tomokit/volume/internal';
import { type Path, toPath, writeFileAtomically } from '@tomokit/volume/node/internal';
import { writeVolume } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { soundCases, withNameFaults } from '../case-problems.js';
import { nameKey } from '../dataset.js';
import { claimResults } from './result-record.js';
import { scanHash } from './scan-hash.js';

/** One case's results, and what they came from. */
export interface CaseResults {
  /** The case's, which its folder gets. */
  readonly name: string;
  readonly scan: Volume;
  /** A model of your own, which has no such file, needs only `{ metadata: { card: {} } }`. */
  readonly model: ModelFile | { readonly metadata: { readonly card: object } };
  /** By name, as `aneurysmResultFiles` and `organResultFiles` give them. You may add your own. */
  readonly files: Readonly<Record<string, Volume | LabelMap | Uint8Array | string>>;
}

function trainingScansIn(model: CaseResults['model']): unknown[] | undefined {
  if (!model?.metadata?.card) throw wrongArgument(model, 'the model', 'an object with metadata');
  const { trainingScans } = model.metadata.card as { trainingScans?: unknown };
  return Array.isArray(trainingScans) ? trainingScans : undefined;
}

/** Whether a model's card lists the scan. Undefined if it lists none, as an imported model does. */
export function wasTrainedOn(model: CaseResults['model'], scan: Volume): boolean | undefined {
  checkVolume(scan, 'the scan');
  return trainingScansIn(model)?.includes(scanHash(scan));
}

async function describeModel(model: CaseResults['model']): Promise<{ sha256?: string; card: object }> {
  // Loaded here, so that reading a data set does without it.
  const { encodeModel, readCard } = await import('@tomokit/model-file');
  const card = readCard(model.metadata.card);
  if (!('weights' in model)) return { card };
  return { sha256: createHash('sha256').update(encodeModel(model)).digest('hex'), card };
}

/** It handles whole lines, as parsing the table for every case would slow a large cohort. */
async function putRow(table: string, row: Record<'case' | 'status' | 'trained_on', string>): Promise<void> {
  const [header, line] = formatTable([row]).split('\n');
  const [first, ...lines] = existsSync(table) ? (await readText(table)).split(/\r?\n/) : [header];
  if (first !== header) {
    const message = 'the command line or another program wrote this table: choose another folder';
    throw new TomokitError('bad-argument', message, { file: table });
  }
  const caseOf = (one: string): string => nameKey(one.split(',').slice(0, -2).join());
  const byCase = new Map([...lines, line].filter(Boolean).map((one) => [caseOf(one), one]));
  await writeFileAtomically(table, [header, ...byCase.values(), ''].join('\n'));
}

/** Rows are put one at a time, or calls that overlap would lose each other's. */
let lastPut: Promise<unknown> = Promise.resolve();
const inTurn = (put: () => Promise<void>) => (lastPut = lastPut.then(put, put));

/**
 * Writes a case's files into `folder/name`, where `evaluateAneurysms` and `evaluateOrgans` find them. It replaces
 * only its own results for the same scan. The case's row in `folder/cohort.csv` tells whether it is whole, and
 * whether the model was trained on it. Only one process may write to a folder at a time.
 */
export async function writeResults(
  location: Path,
  results: CaseResults,
  options: TaskOptions = {},
): Promise<void> {
  const folder = toPath(location, 'the folder');
  if (typeof results?.name !== 'string' || !results.files) {
    throw wrongArgument(results, 'the results', '{ name, scan, model, files }');
  }
  const { name, scan, model, files } = results;
  soundCases(withNameFaults([{ entry: { name, image: name } }]));
  const entries = Object.entries(files);
  if (entries.length === 0 || entries.some(([file]) => file !== basename(file) || !/\.\w/.test(file))) {
    throw wrongArgument(
      files,
      'files',
      'contents by file name, as aneurysmResultFiles or organResultFiles gives',
    );
  }
  checkVolume(scan, 'the scan');
  const { signal } = options;
  const hash = scanHash(scan);
  const trained = trainingScansIn(model)?.includes(hash);
  const trained_on = trained === undefined ? '' : trained ? 'yes' : 'no';
  const mark = (status: string) => putRow(join(folder, 'cohort.csv'), { case: name, status, trained_on });
  await inTurn(async () => {
    signal?.throwIfAborted();
    const paths = entries.map(([file]) => `${name}/${file}`);
    const record = await claimResults(folder, name, {
      model: await describeModel(model),
      scan: hash,
      files: paths,
    });
    await mark('pending');
    await record();
  });
  for await (const [, [file, content]] of tracked(entries, 'writing results', options)) {
    const path = join(folder, name, file);
    const isEncoded = typeof content === 'string' || ArrayBuffer.isView(content);
    await (isEncoded ? writeFileAtomically(path, content) : writeVolume(path, content, { signal }));
  }
  await inTurn(() => mark('ok'));
}
