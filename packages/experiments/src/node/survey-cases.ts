import { createHash } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case, LabelNames, ReferenceColumn } from '@tomokit/datasets';
import { checkCases } from '@tomokit/datasets/internal';
import { loadLesions, loadOrgans, scanHash, surveyOrgans } from '@tomokit/datasets/node';
import { loadInOrder } from '@tomokit/datasets/node/internal';
import {
  type Finding,
  type TaskOptions,
  TomokitError,
  affineDeterminant,
  isTomokitError,
  volumeOn,
} from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import { z } from 'zod';

export const surveyedSchema = z.object({
  name: z.string(),
  /** Hashes of the content of the scan and of its reference. */
  scan: z.string(),
  reference: z.string(),
  /** The hash of each channel, if the study learns from several. */
  channels: z.array(z.string()).optional(),
  /** A hash of the scan's size, spacing and position, on which `scan` does not depend. */
  grid: z.string(),
  /** The mean diameter of its aneurysms in mm, or the volume of its organs in ml. */
  size: z.number(),
  /** A hash of the files' paths, sizes and dates. While it is unchanged, they are not read again. */
  stamp: z.string(),
});
export type SurveyedCase = z.infer<typeof surveyedSchema>;

export interface SurveyOptions extends TaskOptions {
  readonly column: ReferenceColumn;
  /** Whether all of a case's channels count, and not only its `image`. */
  readonly takesChannels?: boolean;
  readonly earlier?: readonly SurveyedCase[];
}

const hashOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

async function datesAt(path: string): Promise<unknown> {
  // The word "none" is no file, and a file that is missing is reported when it is read.
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return [found?.size, found?.mtimeMs];
  return Promise.all((await readdir(path)).sort().map((name) => datesAt(join(path, name))));
}

async function surveyScan(entry: Case, hasChannels: boolean) {
  const { image, prefer, volume } = entry;
  const { channels, main } = hasChannels
    ? await loadInOrder(entry)
    : { channels: [await readVolume(image, { prefer, volume })], main: 0 };
  const [hashes, { size, affine }] = [channels.map(scanHash), channels[main]];
  return { scan: hashes[main], grid: hashOf([size, [...affine]]), ...(hasChannels && { channels: hashes }) };
}

/** A hash of a case's reference, and its size. */
const surveyReference = {
  async annotation(entry: Case) {
    const { aneurysms, ignored } = await loadLesions(entry);
    const total = aneurysms.reduce((sum, { radiusMm }) => sum + 2 * radiusMm, 0);
    return { reference: hashOf([aneurysms, ignored]), size: total / (aneurysms.length || 1) };
  },
  async label(entry: Case) {
    const { labels, organs, ignore, unlabelled } = await loadOrgans(entry);
    let voxels = 0;
    for (let i = 0; i < labels.data.length; i++)
      if (labels.data[i] !== 0 && labels.data[i] !== ignore) voxels++;
    const size = (voxels * Math.abs(affineDeterminant(labels.affine))) / 1000;
    return { reference: hashOf([scanHash(volumeOn(labels, labels.data)), organs, unlabelled]), size };
  },
};

/** The cases of a whole cohort, with names for the organ labels that had none. */
export async function nameCases(
  cases: readonly Case[],
  options: SurveyOptions & { readonly fallback?: LabelNames },
): Promise<{ cases: readonly Case[]; findings: Finding[] }> {
  return options.column === 'label' ? surveyOrgans(cases, options) : { cases, findings: [] };
}

/** Reads every scan and reference for what a split needs. One error lists all that cannot be read. */
export async function surveyCases(cases: readonly Case[], options: SurveyOptions): Promise<SurveyedCase[]> {
  const earlier = new Map(options.earlier?.map((each) => [each.stamp, each]));
  const surveyed: SurveyedCase[] = [];
  const faults: string[] = [];
  checkCases(cases);
  for await (const [, entry] of tracked(cases, 'reading cases', options)) {
    const { name, image, channelNames = [], channelFiles = [], [options.column]: reference } = entry;
    const hasChannels = !!options.takesChannels && channelNames.length > 1;
    try {
      const files = [image, reference!, ...(hasChannels ? channelFiles : [])];
      const stamp = hashOf([entry, ...(await Promise.all(files.map(datesAt)))]);
      surveyed.push(
        earlier.get(stamp) ?? {
          name,
          ...(await surveyScan(entry, hasChannels)),
          ...(await surveyReference[options.column](entry)),
          stamp,
        },
      );
    } catch (error) {
      if (!isTomokitError(error)) throw error;
      faults.push(`${name}: ${error.message}`);
    }
  }
  if (faults.length === 0) return surveyed;
  throw new TomokitError(
    'bad-input',
    [`${faults.length} of ${cases.length} cases cannot be read:`, ...faults].join('\n  '),
  );
}
