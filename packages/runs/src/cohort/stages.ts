// What comes before and after the network in one case. Both take and give plain data, so a worker can run them.
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import type { ScanId } from '@tomokit/datasets';
import { type CaseReport, type ResultRecord } from '@tomokit/datasets/node';
import {
  auditFiles,
  fingerprintOf,
  loadInOrder,
  readRecord,
  refuseLosses,
  settleFiles,
  writeCase,
} from '@tomokit/datasets/node/internal';
import { type AllowOptions, type Finding, type Volume, assertFitForModel } from '@tomokit/volume';
import { type ReadOptions, readVolume, isVolumePath } from '@tomokit/volume-io/node';
import { aboutScan } from '@tomokit/volume-io/node/internal';
import type { StoredModel } from '../models.js';
import { type ExportOptions, hashOfSource } from '../tasks/exports.js';
import { tasks } from '../tasks/index.js';
import type { TaskName } from '../tasks/names.js';
import type { Found } from '../tasks/task.js';
import type { Input } from './inputs.js';
import type { TakeScan } from './read-ahead.js';

/** What all of a cohort's cases share. */
export interface CaseSetup {
  readonly task: TaskName;
  readonly out: string;
  /** Without its weights. */
  readonly model: StoredModel;
  readonly channels?: readonly string[];
  readonly takesSlices?: boolean;
  readonly options: ReadOptions & AllowOptions & ExportOptions;
  /** A hash of tomokit's version, the model and the settings. */
  readonly fingerprint: string;
  readonly threshold?: number;
  /** The names of the result files: those always written, and the optional ones asked for or not. */
  readonly files: {
    readonly always: readonly string[];
    readonly asked: string[];
    readonly unasked: string[];
  };
}

interface FinishedCase {
  readonly record: ResultRecord;
  /** The files that the user has changed since. */
  readonly edited: readonly string[];
}

export interface OpenCase {
  readonly channels: Volume[];
  /** For each of `channels`, which are in the model's order, its index among the case's own. */
  readonly order: readonly number[];
  /** The one of `channels` that the case's `image` holds. */
  readonly main: number;
  /** The id of the `main` channel, if it is known already. */
  readonly id?: ScanId;
  readonly findings: readonly Finding[];
  readonly fingerprint: string;
  /** An earlier result of the same network on the same scan. */
  readonly earlier?: CaseReport;
}

/** Frees large arrays at once, before the next scan is read. Nothing may still be using them. */
function release(value: unknown): void {
  const { port1: nowhere } = new MessageChannel();
  nowhere.close();
  nowhere.postMessage(null, buffersIn(value));
}

/** Reads a case's scan, and checks whether its folder already holds a result that can be kept. */
async function read(
  entry: Input,
  setup: CaseSetup,
  signal?: AbortSignal,
  takeScan?: TakeScan,
): Promise<FinishedCase | OpenCase> {
  const { options, files } = setup;
  const folder = join(setup.out, entry.name);
  const findings: Finding[] = [];
  const onFinding = (found: Finding) => {
    if (found.code === 'single-slice' && setup.takesSlices) return;
    if (!findings.some(({ message }) => message === found.message)) findings.push(found);
  };
  const ids = new Map<Volume, ScanId>();
  const { channels, order, main } = await aboutScan(
    entry.image,
    async () => {
      const [names, reading] = [setup.channels, { ...options, signal, onFinding }];
      async function read(path: string, how: ReadOptions): Promise<Volume> {
        const ahead = await takeScan?.(path, how);
        if (ahead && path === entry.image) ids.set(ahead.volume, ahead.id);
        return ahead?.volume ?? readVolume(path, how);
      }
      const loaded = names
        ? await loadInOrder(entry, { ...reading, names, read })
        : {
            channels: [await read(entry.image, { ...reading, volume: options.volume ?? entry.volume })],
            order: [0],
            main: 0,
          };
      assertFitForModel(findings, options);
      return loaded;
    },
    options,
  );
  const fingerprint = fingerprintOf(setup.fingerprint, channels);
  await settleFiles(folder);
  const record = await readRecord(folder);
  const audit = record?.fingerprint === fingerprint ? await auditFiles(folder, record) : undefined;
  const isWhole = audit?.missing.every((name) => files.unasked.includes(name));
  const earlier = isWhole ? record!.result : undefined;
  const isDone =
    earlier && record!.threshold === setup.threshold && files.asked.every((name) => name in record!.files);
  // The same voxels under another name or other UIDs, as after anonymising, need DICOM files of their own.
  const isSameSource = async () =>
    record!.dicomSource ===
    (await hashOfSource([await readFile(join(folder, 'report.dcm'))], entry.image, options));
  if (isDone && (!options.dicom || (await aboutScan(entry.image, isSameSource, options)))) {
    release(channels);
    return { record: record!, edited: audit!.edited };
  }
  await refuseLosses(folder, [...files.always, ...files.asked], record);
  return { channels, order, main, id: ids.get(channels[main]), findings, fingerprint, earlier };
}

/** Makes a case's files, and puts them in place of the earlier ones. */
async function write(
  { name, image, input, channelFiles }: Input,
  { task, out, model, options, threshold, channels: channelNames, files: { unasked } }: CaseSetup,
  { channels, order, main, id, fingerprint, found }: OpenCase & { readonly found: Found },
  signal?: AbortSignal,
): Promise<ResultRecord> {
  const results = await tasks[task].results();
  const context = { name, image, scan: channels[0], channels, model, options };
  const { files, ...result } = await aboutScan(image, () => results.describe(found, context), options);
  const several =
    channels.length > 1
      ? channels.map((volume, i) => ({ volume, path: channelFiles?.[order[i]] }))
      : undefined;
  const source = { task, name, image, input, scan: channels[main], id, channels: several, model };
  // Stored so that the results can serve as a training set. DICOM paths may name the patient, so are not.
  const listed = several && {
    channelNames: channelNames?.map((_, own) => channelNames[order.indexOf(own)]),
    channelFiles: channelFiles?.every(isVolumePath) ? channelFiles.map((path) => resolve(path)) : undefined,
  };
  const report = files['report.dcm'] as Iterable<Uint8Array> | undefined;
  const dicomSource = report && (await aboutScan(image, () => hashOfSource(report, image, options), options));
  const record = await writeCase(
    out,
    { ...source, ...listed, files, outdated: unasked, fingerprint, dicomSource, threshold, result },
    { signal },
  );
  release([channels, found, files]);
  return record;
}

export const stages = { read, write };
export type Stages = typeof stages;

/** The large arrays of a stage's argument or result, which move between threads instead of being copied. */
export function buffersIn(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value))
    return value.buffer instanceof ArrayBuffer && value.byteLength > 2 ** 20 ? [value.buffer] : [];
  return value instanceof Object ? [...new Set(Object.values(value).flatMap(buffersIn))] : [];
}
