import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseDetectionsCsv } from '@tomokit/annotations';
import { type Case, loadOrgans, surveyOrgans } from '@tomokit/datasets/node';
import { readRecord, recordFile } from '@tomokit/datasets/node/internal';
import type { OrganVolume } from '@tomokit/organ-segmentation';
import type { StoredResult } from '@tomokit/viewer/api';
import { labelMapOn } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { encodeVolume } from '@tomokit/volume-io';
import { readText } from '@tomokit/volume-io/node/internal';
import type { Confined } from './confined.js';
import { assertWithin } from './details.js';
import type { Result } from './outputs.js';
import { Refusal } from './refusal.js';

/** The first of a case's results that is still there. */
export async function storedResult(
  results: readonly Result[],
  entry: Case,
  within: Confined,
): Promise<StoredResult | undefined> {
  const { task, folder } = results.find((one) => existsSync(join(one.folder, recordFile))) ?? {};
  if (!folder) return undefined;
  async function pathOf(name: string): Promise<string> {
    const path = await within.nameOf(join(folder!, name));
    if (path) return path;
    throw new Refusal(403, `its ${name} lies outside the folder`);
  }
  const path = await pathOf(recordFile);
  const { result, model } = (await readRecord(folder)) ?? {};
  if (!result) throw new Refusal(422, `${path} is damaged, or of a newer tomokit`);
  const { volumes, minVolumeMm3 } = result.details as { volumes: OrganVolume[]; minVolumeMm3?: number };
  const described = { model: (model?.card as { name?: string })?.name, findings: result.findings };
  if (task === 'organs') {
    const labels = await pathOf('labels.nii.gz');
    return { task: 'organs', ...described, volumes, labels, hasReference: entry.label !== undefined };
  }
  const table = join(within.root, await pathOf('detections.csv'));
  return {
    task: 'aneurysm',
    ...described,
    detections: await aboutFile(table, async () => parseDetectionsCsv(await readText(table))),
    threshold: Number(result.cells.threshold),
    minVolumeMm3,
    probability: await pathOf('probability.nii.gz'),
    searched: await pathOf('searched.nii.gz'),
  };
}

/** The case's own organs as a NIfTI file, read as `evaluate` does by default and numbered as the result's. */
export async function referenceFile(
  result: StoredResult | undefined,
  entry: Case,
  within: Confined,
): Promise<Uint8Array> {
  if (result?.task !== 'organs' || !entry.label) throw new Refusal(404, 'this case has no reference');
  await assertWithin(entry.label, within);
  const [named] = (await surveyOrgans([entry])).cases;
  const organs = result.volumes.map(({ name }) => name);
  const { labels, ignore } = await loadOrgans(named, { organs });
  const outlined = labels.data.map((label) => (label === ignore ? 0 : label));
  return encodeVolume(labelMapOn(labels, outlined));
}
