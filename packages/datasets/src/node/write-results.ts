import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { formatTable, parseTable } from '@tomokit/annotations';
import { type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { aboutFile, checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { type Path, writeVolume } from '@tomokit/volume-io/node';
import { readText } from '@tomokit/volume-io/node/internal';
import { toPath, writeFileAtomically } from '@tomokit/volume/node/internal';
import { soundCases, withNameFaults } from '../case-problems.js';
import { nameKey } from '../dataset.js';
import { scanHash } from './scan-hash.js';

/** One case's results, and what they came from. */
export interface CaseResults {
  /** The case's, which its folder gets. */
  readonly name: string;
  readonly scan: Volume;
  readonly model: { readonly metadata: { readonly card: object } };
  /** By name, as `aneurysmResultFiles` and `organResultFiles` give them. You may add your own. */
  readonly files: Readonly<Record<string, Volume | LabelMap | Uint8Array | string>>;
}

/** Whether a model's card lists the scan. Undefined if it lists none, as an imported model does. */
export function wasTrainedOn(model: CaseResults['model'], scan: Volume): boolean | undefined {
  if (!model?.metadata) throw wrongArgument(model, 'the model', 'an object with metadata');
  checkVolume(scan, 'the scan');
  const { trainingScans } = model.metadata.card as { trainingScans?: unknown };
  return Array.isArray(trainingScans) ? trainingScans.includes(scanHash(scan)) : undefined;
}

const columns = ['case', 'status', 'trained_on'];

async function putRow(table: string, row: Record<string, string>, paths: readonly string[]): Promise<void> {
  const text = existsSync(table) ? await readText(table) : formatTable([], columns);
  if (text.split(/\r?\n/, 1)[0] !== columns.join()) {
    const message = 'the command line or another program wrote this table: choose another folder';
    throw new TomokitError('bad-argument', message, { file: table });
  }
  const { rows } = await aboutFile(table, () => parseTable(text, { required: ['case'] }));
  const file = paths.find((path) => existsSync(path));
  // A data set's own labels may have the name of a result.
  if (file && !rows.some(({ cells }) => nameKey(cells.case) === nameKey(row.case))) {
    const message = 'this is not a result listed in cohort.csv: remove it, or choose another folder';
    throw new TomokitError('bad-argument', message, { file });
  }
  const byCase = new Map([...rows.map(({ cells }) => cells), row].map((one) => [nameKey(one.case), one]));
  await writeFileAtomically(table, formatTable([...byCase.values()], columns));
}

/** Rows are put one at a time, or calls that overlap would lose each other's. */
let lastPut: Promise<unknown> = Promise.resolve();
const inTurn = (put: () => Promise<void>) => (lastPut = lastPut.then(put, put));

/**
 * Writes a case's files into `folder/name`, over its earlier results only, where `evaluateAneurysms` and `evaluateOrgans`
 * find them. Its row in `folder/cohort.csv` tells them whether it is whole, and whether the model was trained on
 * it. Only one process may write to a folder at a time.
 */
export async function writeResults(location: Path, results: CaseResults): Promise<void> {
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
  const trained = wasTrainedOn(model, scan);
  const row = { case: name, trained_on: trained === undefined ? '' : trained ? 'yes' : 'no' };
  const paths = entries.map(([file]) => join(folder, name, file));
  const mark = (status: string) =>
    inTurn(() => putRow(join(folder, 'cohort.csv'), { ...row, status }, paths));
  await mark('pending');
  for (const [file, content] of entries) {
    const path = join(folder, name, file);
    const isEncoded = typeof content === 'string' || content instanceof Uint8Array;
    await (isEncoded ? writeFileAtomically(path, content) : writeVolume(path, content));
  }
  await mark('ok');
}
