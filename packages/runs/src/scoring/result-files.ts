import { basename, dirname, join, resolve } from 'node:path';
import { type TrainingLog, parseTrainingLog } from '@tomokit/report';
import { protectFolder, reportMark } from '@tomokit/report/node/internal';
import { aboutFile } from '@tomokit/volume/internal';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { protectInputs } from '../files.js';

/** Throws if writing these files would replace an input, or anything but an earlier result (see `mark`). */
export async function protectResults(
  { out, mark = reportMark }: { out: string; mark?: string },
  names: readonly string[],
  inputs: readonly string[],
): Promise<void> {
  protectInputs(
    inputs,
    names.map((name) => join(out, name)),
  );
  await protectFolder({ out, mark }, names);
}

/** The curves of runs, each given as its folder or its `metrics.jsonl`, and by default named after its folder. */
export async function readTrainingLogs(
  runs: readonly { folder: string; name?: string }[],
): Promise<TrainingLog[]> {
  const logs = [];
  for (const { folder, name } of runs) {
    const path = folder.endsWith('.jsonl') ? folder : join(folder, 'metrics.jsonl');
    const records = await aboutFile(path, async () =>
      parseTrainingLog(new TextDecoder().decode(await readBytes(path))),
    );
    logs.push({ name: name ?? basename(dirname(resolve(path))), records });
  }
  return logs;
}
