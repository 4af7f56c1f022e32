import { type Finding, type Volume, spacingMm } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { z } from 'zod';
import { type Levels, arteryContrast } from './levels.js';
import { looksLikeCt } from './scan-checks.js';

const range = z.tuple([z.number(), z.number()]);

/** What some scans are like. A model's card holds it for the training cases, as `trainedOn`. */
export const scanKindSchema = z.object({
  modalities: z.array(z.enum(['MR', 'CT'])),
  /** The least and the most, of `arteryContrast` and of each scan's coarsest spacing. */
  arteryContrast: range,
  spacingMm: range,
});
export type ScanKind = z.infer<typeof scanKindSchema>;

/** What a model with no such record expects. */
export const angiograms: ScanKind = { modalities: ['MR'], arteryContrast: [3, 100], spacingMm: [0.2, 1] };

export function kindOf(scan: Volume, levels: Levels): ScanKind {
  const [contrast, coarsestMm] = [arteryContrast(levels), Math.max(...spacingMm(scan.affine))].map((value) =>
    Number(value.toPrecision(3)),
  );
  return {
    modalities: [looksLikeCt(scan) ? 'CT' : 'MR'],
    arteryContrast: [contrast, contrast],
    spacingMm: [coarsestMm, coarsestMm],
  };
}

export function joinKinds(a: ScanKind, b: ScanKind): ScanKind {
  const span = (key: 'arteryContrast' | 'spacingMm'): [number, number] => [
    Math.min(a[key][0], b[key][0]),
    Math.max(a[key][1], b[key][1]),
  ];
  return {
    modalities: [...new Set([...a.modalities, ...b.modalities])].sort(),
    arteryContrast: span('arteryContrast'),
    spacingMm: span('spacingMm'),
  };
}

/** Warns of a scan that is much unlike those expected. Spacing up to `voxelMm` is never too coarse. */
export function compareKinds(scan: ScanKind, expected: ScanKind, voxelMm = 0): Finding[] {
  const [modality] = scan.modalities;
  if (!expected.modalities.includes(modality)) {
    return [warning('wrong-modality', `the scan looks like ${modality}, not ${expected.modalities[0]}`)];
  }
  const findings: Finding[] = [];
  const [contrast] = scan.arteryContrast;
  // Only a cohort that is dim throughout lowers the bar: any cohort may hold one crop without a large artery.
  const leastContrast = Math.min(expected.arteryContrast[1], angiograms.arteryContrast[0]);
  if (contrast < leastContrast / 2) {
    const message =
      `the scan's brightest parts are only ${(1 + contrast).toFixed(1)} times as bright as its tissue, where ` +
      `${(1 + leastContrast).toFixed(1)} or more is expected: check that it is a time-of-flight MR angiogram`;
    findings.push(warning('not-angiogram', message));
  }
  const expectedMm = Math.max(expected.spacingMm[1], voxelMm);
  if (scan.spacingMm[0] > 1.75 * expectedMm) {
    const message = `the scan has a spacing of ${scan.spacingMm[0]} mm, where up to ${expectedMm} mm is expected: small aneurysms may be missed`;
    findings.push(warning('coarse-spacing', message));
  }
  return findings;
}
