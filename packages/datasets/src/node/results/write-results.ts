import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { ModelFile } from '@tomokit/model-file';
import type { TaskOptions, Volume } from '@tomokit/volume';
import { checkVolume, wrongArgument } from '@tomokit/volume/internal';
import { type Path, lockFolder, refusal, toPath } from '@tomokit/volume/node/internal';
import { soundCases, withNameFaults } from '../../case-problems.js';
import type { ScanId } from '../../dataset.js';
import { isSameScan } from '../../scan-id.js';
import { scanHash } from '../scan-hash.js';
import { scanIdOf } from '../scan-id.js';
import { type ResultFile, presentFiles, refuseLosses, replaceFiles, settleFiles } from './case-files.js';
import { isResultOf } from './read-results.js';
import { type ResultRecord, readRecord, recordFile } from './record.js';
import { openRow } from './row-writer.js';
import { finishedRow } from './rows.js';

/** One case's results, and what they came from. */
export interface CaseResults {
  /** The case's name, which is also the name of its folder. */
  readonly name: string;
  readonly scan: Volume;
  /** The model that made the results. For a model of your own, `{ metadata: { card: {} } }` is enough. */
  readonly model: ModelFile | { readonly metadata: { readonly card: object } };
  /** The contents by file name, as from `aneurysmResultFiles` or `organResultFiles`. You may add your own. */
  readonly files: Readonly<Record<string, ResultFile>>;
}

/** The extra fields that commands record. The caller has checked that earlier results may be replaced. */
export interface CommandResults
  extends
    CaseResults,
    Pick<
      ResultRecord,
      | 'task'
      | 'input'
      | 'channelNames'
      | 'channelFiles'
      | 'fingerprint'
      | 'dicomSource'
      | 'threshold'
      | 'result'
    > {
  readonly model: CaseResults['model'] & { readonly sha256?: string };
  /** The path of the scan, which is not stored. */
  readonly image?: string;
  /** The scan's id, if it is known already. */
  readonly id?: ScanId;
  /** If there are several, each with its own file if it has one. `scan` is one of them. */
  readonly channels?: readonly { readonly volume: Volume; readonly path?: string }[];
  /** Files of the earlier result that would not match the new one, and are deleted. */
  readonly outdated?: readonly string[];
}

function trainingScansIn(model: CaseResults['model']): unknown[] | undefined {
  if (!model?.metadata?.card) throw wrongArgument(model, 'the model', 'an object with metadata');
  const { trainingScans } = model.metadata.card as { trainingScans?: unknown };
  return Array.isArray(trainingScans) ? trainingScans : undefined;
}

/** Whether a model's card lists the scan as a training scan. Undefined without a list, as after an import. */
export function wasTrainedOn(model: CaseResults['model'], scan: Volume): boolean | undefined {
  checkVolume(scan, 'the scan');
  return trainingScansIn(model)?.includes(scanHash(scan));
}

/** A cohort's cases share a model, which is encoded only once. */
const modelHashes = new WeakMap<object, string>();

async function describeModel(model: CommandResults['model']): Promise<ResultRecord['model']> {
  // Loaded here, so that reading a data set does without it.
  const { readCard } = await import('@tomokit/model-file');
  const { storedBytes } = await import('@tomokit/model-file/internal');
  const card = readCard(model.metadata.card);
  if (!('weights' in model)) return { card };
  const sha256 =
    model.sha256 ?? modelHashes.get(model) ?? createHash('sha256').update(storedBytes(model)).digest('hex');
  modelHashes.set(model, sha256);
  return { sha256, card };
}

/** Writes a case's folder, but not its row. Nobody else may be writing that case. */
export async function writeCase(
  out: string,
  results: CommandResults,
  progress: TaskOptions = {},
): Promise<ResultRecord> {
  const { name, scan, model, files, image, input, fingerprint, threshold, result, outdated = [] } = results;
  const folder = join(out, name);
  await settleFiles(folder);
  const earlier = await readRecord(folder);
  const [id, used] = [results.id ?? (await scanIdOf(scan, image)), await describeModel(model)];
  const ids: ScanId[] = [];
  for (const { volume, path } of results.channels ?? [])
    ids.push(volume === scan ? id : await scanIdOf(volume, path));
  const present = earlier ? await presentFiles(folder, earlier) : [];
  const left = present.filter((file) => !Object.hasOwn(files, file) && !outdated.includes(file));
  if (earlier && present.length > 0) {
    const isSame = earlier.scan ? isSameScan(earlier.scan, id) : await isResultOf({ record: earlier }, scan);
    if (!isSame && (image === undefined || left.length > 0))
      throw refusal(join(folder, left[0] ?? present[0]), 'this is a result for another scan');
    if (left.length > 0 && JSON.stringify(earlier.model) !== JSON.stringify(used))
      throw refusal(join(folder, left[0]), "this is another model's result, and would be left among the new");
  }
  const record = {
    // The results of both segmentation tasks are stored as `organs`.
    task: results.task ?? (model.metadata as { task?: string }).task?.replace(/^segmentation$/, 'organs'),
    ...{ input, scan: id, channels: results.channels && ids, model: used },
    trainedOn: trainingScansIn(model)?.some((hash) => [id, ...ids].some(({ voxels }) => voxels === hash)),
    ...{
      channelNames: results.channelNames,
      channelFiles: results.channelFiles,
      fingerprint,
      dicomSource: results.dicomSource,
      threshold,
      result,
      files: Object.fromEntries(left.map((file) => [file, earlier!.files[file]])),
    },
  };
  const stale = present.filter((file) => outdated.includes(file));
  await refuseLosses(folder, stale, earlier);
  for (const file of stale) await rm(join(folder, file));
  await replaceFiles(folder, files, record, earlier, progress);
  return record;
}

function checkResults(results: CaseResults): void {
  if (typeof results?.name !== 'string' || !results.files)
    throw wrongArgument(results, 'the results', '{ name, scan, model, files }');
  const { name, scan, model, files } = results;
  soundCases(withNameFaults([{ entry: { name, image: name } }]));
  const names = Object.keys(files);
  const isUnfit = (file: string) => file !== basename(file) || !/\.\w/.test(file) || file === recordFile;
  if (names.length === 0 || names.some(isUnfit)) {
    const wanted = 'contents by file name, as aneurysmResultFiles or organResultFiles gives';
    throw wrongArgument(files, 'files', wanted);
  }
  checkVolume(scan, 'the scan');
  trainingScansIn(model);
}

/** Calls that overlap take turns, since a folder has one writer at a time. */
const turns = new Map<string, Promise<unknown>>();

/**
 * Writes a case's files into `folder/name` and its row into `folder/cohort.csv`, as `tomokit detect` and `segment`
 * do. It replaces only its own unchanged results for the same scan, and a failure leaves those as they are.
 * It is refused while a command is working in the folder.
 */
export async function writeResults(
  location: Path,
  results: CaseResults,
  options: TaskOptions = {},
): Promise<void> {
  const out = toPath(location, 'the folder');
  checkResults(results);
  const { scan, model, files } = results;
  async function write(): Promise<void> {
    options.signal?.throwIfAborted();
    const lock = await lockFolder(out, { signal: options.signal, isBrief: true });
    try {
      const row = await openRow(out, results.name);
      const { name } = row;
      const earlier = { record: await readRecord(join(out, name)) };
      const record = await writeCase(out, { name, scan, model, files }, options);
      await row.put(finishedRow({ name, earlier }, record));
    } finally {
      await lock.release();
    }
  }
  const turn = (turns.get(resolve(out)) ?? Promise.resolve()).then(write, write);
  turns.set(resolve(out), turn);
  return turn;
}
