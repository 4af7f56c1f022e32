import { join } from 'node:path';
import { drawSpheres } from '@tomokit/annotations';
import type { Case, Lesions } from '@tomokit/datasets';
import { checkCases } from '@tomokit/datasets/internal';
import { loadLesions } from '@tomokit/datasets/node';
import { ifPresent } from '@tomokit/datasets/node/internal';
import { countPatchConfusion } from '@tomokit/metrics-adam';
import { type Confusion, countConfusion } from '@tomokit/metrics-kappa';
import {
  type LabelMap,
  type TaskOptions,
  type Volume,
  type WorldPoint,
  applyAffine,
  assertSameGrid,
  cropVolume,
  invertAffine,
  perAxis,
  spacingMm,
} from '@tomokit/volume';
import { aboutFile, tracked } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import type { PatchScore } from '../aneurysm-table.js';

/** Where the negative patches come from. */
export interface PatchOptions extends TaskOptions {
  /** The centres of a scan's patches without an aneurysm, as `paperNegatives` gives them. */
  readonly negativesOf: (annotated: Lesions & { scan: Volume }) => Promise<WorldPoint[]>;
}

const sizeMm = 19;

function countVoxels(truth: LabelMap, probability: Volume, centre: WorldPoint, threshold: number): Confusion {
  const [middle, spacing] = [applyAffine(invertAffine(truth.affine), centre), spacingMm(truth.affine)];
  const size = perAxis((axis) => Math.max(1, Math.round(sizeMm / spacing[axis])));
  const box = { start: perAxis((axis) => Math.round(middle[axis] - (size[axis] - 1) / 2)), size, fill: 0 };
  return countConfusion(cropVolume(truth, box).data, cropVolume(probability, box).data, { threshold });
}

/**
 * Scores each source's `CASE/probability.nii.gz` on the same 19 mm patches: one on each aneurysm, and the
 * negatives. Gives each source's scores by case; a case without that file has none.
 */
export async function scorePatches(
  cases: readonly Case[],
  sources: readonly { readonly folder: string; readonly threshold: number }[],
  options: PatchOptions,
): Promise<Map<string, PatchScore>[]> {
  const scores = sources.map(() => new Map<string, PatchScore>());
  checkCases(cases);
  for await (const [, entry] of tracked(cases, 'scoring patches', options)) {
    const [scan, lesions] = [
      await readVolume(entry.image, { prefer: entry.prefer, volume: entry.volume }),
      await loadLesions(entry),
    ];
    const positives = lesions.aneurysms.map(({ centre }) => centre);
    const negatives = await options.negativesOf({ ...lesions, scan });
    const truth = lesions.mask ?? drawSpheres(lesions.aneurysms, scan);
    for (const [i, { folder, threshold }] of sources.entries()) {
      const path = await ifPresent(join(folder, entry.name, 'probability.nii.gz'));
      if (!path) continue;
      const probability = await readVolume(path, { prefer: entry.prefer, volume: entry.volume });
      await aboutFile(path, () => assertSameGrid(probability, scan));
      scores[i].set(entry.name, {
        patches: countPatchConfusion({ positives, negatives }, probability, { sizeMm, threshold }),
        voxels: [...positives, ...negatives].map((centre) =>
          countVoxels(truth, probability, centre, threshold),
        ),
      });
    }
  }
  return scores;
}
