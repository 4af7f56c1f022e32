import { dirname, join, relative } from 'node:path';
import { parseDetectionsCsv } from '@tomokit/annotations';
import { type Case, loadOrgans, surveyOrgans } from '@tomokit/datasets/node';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import type { CaseResults, StoredResult } from '@tomokit/viewer/api';
import { type LabelMap, labelMapOn } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { encodeVolume } from '@tomokit/volume-io';
import { isInside, readText } from '@tomokit/volume-io/node/internal';
import type { Confined } from './confined.js';
import { assertWithin } from './details.js';
import type { Outputs, Result } from './outputs.js';
import { type Candidate, sortResults } from './own-results.js';
import { Refusal } from './refusal.js';

async function storedResult(
  { folder, record, ...row }: Result,
  entry: Case,
  within: Confined,
): Promise<StoredResult> {
  async function pathOf(name: string): Promise<string> {
    const path = await within.nameOf(join(folder, name));
    if (path) return path;
    throw new Refusal(403, `its ${name} lies outside the folder`);
  }
  const { details, findings, cells } = record!.result!;
  const { volumes, minVolumeMm3 } = details as { volumes: OrganVolume[]; minVolumeMm3?: number };
  const described = {
    model: (record!.model?.card as { name?: string })?.name,
    findings,
    trainedOn: row.trainedOn,
  };
  if (row.task === 'organs') {
    const labels = await pathOf('labels.nii.gz');
    return { task: 'organs', ...described, volumes, labels, hasReference: entry.label !== undefined };
  }
  const table = join(within.root, await pathOf('detections.csv'));
  return {
    task: 'aneurysm',
    ...described,
    detections: await aboutFile(table, async () => parseDetectionsCsv(await readText(table))),
    threshold: Number(cells.threshold),
    minVolumeMm3,
    probability: await pathOf('probability.nii.gz'),
    searched: await pathOf('searched.nii.gz'),
  };
}

/** A failed run records no scan hash, so it is reported unless its path is another scan's in this folder. */
const failuresOf = ({ real, results }: Candidate, { root }: Confined): Result[] =>
  results.filter(({ status, scan }) => status !== 'ok' && (!scan || scan === real || !isInside(root, scan)));

function flagOf(failure: Result | undefined, own: Result | undefined): string | undefined {
  if (failure) return failure.status === 'failed' ? 'failed' : 'unfinished';
  if (own?.trainedOn) return 'trained on';
  return own?.record?.result?.findings.some(({ severity }) => severity === 'warning') ? 'warning' : undefined;
}

/** The flag for the case list, guessed from the scan's path. Opening the case checks it by content. */
export const likelyFlag = (found: Candidate, within: Confined): string | undefined =>
  flagOf(
    failuresOf(found, within)[0],
    found.results.find(({ scan }) => scan && scan === found.real),
  );

/** Finds a case's results. It prefers one whose prediction's hash is in `scored`, and else the newest. */
export async function resultsOf(
  found: Candidate,
  { results }: Outputs,
  scored: readonly string[],
  within: Confined,
): Promise<CaseResults> {
  const { own, foreign, doubtful } = await sortResults(found, results);
  const shownAs = ({ folder }: Result): string => relative(within.root, dirname(folder)) || 'this folder';
  const isShowable = ({ record }: Result): boolean => record?.result !== undefined;
  const isScored = ({ record }: Result) => scored.some((hash) => Object.values(record!.files).includes(hash));
  const best = own.filter(isShowable).find(isScored) ?? own.find(isShowable);
  const unproven = own.length === 0 ? doubtful.find(isShowable) : undefined;
  const isOtherScan = own.length === 0 && foreign.length > 0;
  const failures = failuresOf(found, within);
  const notes = [
    ...failures.map((one) =>
      one.status === 'failed'
        ? `In ${shownAs(one)}, the case ${one.name} failed: ${one.error ?? 'no cause is recorded'}`
        : `In ${shownAs(one)}, the case ${one.name} has not finished.`,
    ),
    isOtherScan &&
      `This scan has no result. The one of its name in ${shownAs(foreign[0])} was computed from another scan.`,
    unproven &&
      `There is a result of this name in ${shownAs(unproven)}, but nothing shows that it is of this scan. Run the command again to be sure.`,
    !best && own[0] && `Its result in ${shownAs(own[0])} was written by a program, and cannot be shown here.`,
    best &&
      scored.length > 0 &&
      !own.some(isScored) &&
      !Object.values(best.record!.files).includes(null) &&
      'The scores are of another prediction than the one that is shown.',
  ].flatMap((note) => note || []);
  const read = (result?: Result) => result && storedResult(result, found.viewed.entry, within);
  return {
    own: await read(best),
    unproven: await read(unproven),
    isOtherScan,
    flag: flagOf(failures[0], best),
    notes,
  };
}

/** The case's reference, read as `evaluate` does by default, with `organs[i]` as label i + 1. */
export async function referenceOf(entry: Case, organs: readonly string[]): Promise<LabelMap> {
  const [named] = (await surveyOrgans([entry])).cases;
  const { labels, ignore } = await loadOrgans(named, { organs });
  return labelMapOn(
    labels,
    labels.data.map((label) => (label === ignore ? 0 : label)),
  );
}

/** The case's reference as a NIfTI file, with the label numbers of its result. */
export async function referenceFile(
  { own, unproven }: CaseResults,
  entry: Case,
  within: Confined,
): Promise<Uint8Array> {
  const result = own ?? unproven;
  if (result?.task !== 'organs' || !entry.label) throw new Refusal(404, 'this case has no reference');
  await assertWithin(entry.label, within);
  const organs = result.volumes.map(({ name }) => name);
  return encodeVolume(await referenceOf(entry, organs));
}
