import { type Finding, type Volume, spacingMm } from '@tomokit/volume';
import { formatQuantity, warning } from '@tomokit/volume/internal';
import { z } from 'zod';
import { arteryContrast, sampleValues } from './levels.js';
import type { Brain } from './preprocess.js';
import { looksLikeCt } from './scan-checks.js';
import { isTubular } from './vessels.js';

const range = z.tuple([z.number(), z.number()]);

/** A summary of a set of scans. A model's card holds that of its training cases, as `trainedOn`. */
export const scanKindSchema = z.object({
  modalities: z.array(z.enum(['MR', 'CT'])),
  /** The least and the most, of `arteryContrast` and of each scan's coarsest spacing. */
  arteryContrast: range,
  spacingMm: range,
  /** Whether they are MR angiograms, bar a few. Older cards do not say. */
  angiograms: z.boolean().optional(),
});
export type ScanKind = z.infer<typeof scanKindSchema>;

/** What a model with no such record expects. */
export const angiograms: ScanKind = { modalities: ['MR'], arteryContrast: [3, 100], spacingMm: [0.2, 1] };

/** The properties of one scan that are compared with a `ScanKind`. */
export interface ScanTraits {
  readonly modality: 'MR' | 'CT';
  readonly contrast: number;
  /** From the finest to the coarsest. */
  readonly sidesMm: readonly number[];
  /** Why it is no MR angiogram, if it is none. */
  readonly unlikeAngiogram?: string;
}

/**
 * Angiograms, even cropped, have a contrast of at least 1.4 and a tubular share of at least 0.7. No other
 * scan that was tried reached both 1 and 0.45.
 */
const [leastContrast, leastTubularShare] = [1.2, 0.5];
/** A scan with fewer values is a mask. */
const leastValues = 8;
/** The share of an angiogram cohort that may fail that test, such as crops without a large artery. */
const toleratedShare = 0.25;

const toThreeDigits = (value: number): number => Number(value.toPrecision(3));

function whyNoAngiogram(scan: Volume, { stripped, levels }: Brain): string | undefined {
  const { size: values } = new Set(
    sampleValues(scan)
      .filter((value) => value !== levels.lowest)
      .slice(0, 4096),
  );
  if (values < leastValues) return 'the scan has only a few different values, as a label map does';
  const contrast = arteryContrast(levels);
  if (contrast < leastContrast)
    return `the scan's brightest parts are only ${formatQuantity(1 + contrast, 1)} times as bright as its tissue, and arteries are about 4 times`;
  if (!isTubular(stripped, levels, leastTubularShare))
    return "the scan's brightest parts are not shaped like vessels";
  return undefined;
}

export function traitsOf(scan: Volume, brain: Brain): ScanTraits {
  const isCt = looksLikeCt(scan);
  return {
    modality: isCt ? 'CT' : 'MR',
    contrast: toThreeDigits(arteryContrast(brain.levels)),
    sidesMm: spacingMm(scan.affine)
      .map(toThreeDigits)
      .sort((a, b) => a - b),
    unlikeAngiogram: isCt ? 'the scan is a CT' : whyNoAngiogram(scan, brain),
  };
}

const areAngiograms = ({ angiograms: said, arteryContrast }: ScanKind): boolean =>
  said ?? arteryContrast[1] >= angiograms.arteryContrast[0];

export function joinKinds(a: ScanKind, b: ScanKind): ScanKind {
  const span = (key: 'arteryContrast' | 'spacingMm'): [number, number] => [
    Math.min(a[key][0], b[key][0]),
    Math.max(a[key][1], b[key][1]),
  ];
  return {
    modalities: [...new Set([...a.modalities, ...b.modalities])].sort(),
    arteryContrast: span('arteryContrast'),
    spacingMm: span('spacingMm'),
    angiograms: areAngiograms(a) && areAngiograms(b),
  };
}

export function kindOfCohort(scans: readonly ScanTraits[]): ScanKind {
  const kinds = scans.map(({ modality, contrast, sidesMm: [, , coarsestMm] }): ScanKind => ({
    modalities: [modality],
    arteryContrast: [contrast, contrast],
    spacingMm: [coarsestMm, coarsestMm],
  }));
  const ofMr = scans.filter(({ modality }) => modality === 'MR');
  const others = ofMr.filter(({ unlikeAngiogram }) => unlikeAngiogram);
  return { ...kinds.reduce(joinKinds), angiograms: others.length <= toleratedShare * ofMr.length };
}

export function compareModality(modality: ScanTraits['modality'], { modalities }: ScanKind): Finding[] {
  if (modalities.includes(modality)) return [];
  const message =
    modality === 'CT'
      ? "the scan's values are those of a CT, where MR is expected: give a time-of-flight MR angiogram, or use a model trained on CT"
      : "the scan's values are not those of a CT in Hounsfield units, which the model was trained on: give such a CT";
  return [warning('wrong-modality', message)];
}

function compareVessels({ modality, contrast, unlikeAngiogram }: ScanTraits, expected: ScanKind): Finding[] {
  // On a CT, bone is brighter than any vessel.
  if (modality === 'CT' || !unlikeAngiogram) return [];
  if (areAngiograms(expected))
    return [warning('not-angiogram', `${unlikeAngiogram}: give a time-of-flight MR angiogram`)];
  if (contrast >= expected.arteryContrast[0] / 2) return [];
  return [
    warning('not-angiogram', `${unlikeAngiogram}: give a scan like those that the model was trained on`),
  ];
}

/** Thick slices get more tolerance than a coarse in-plane spacing, since they do less harm. */
function compareSpacing({ sidesMm }: ScanTraits, expectedMm: number): Finding[] {
  if (sidesMm[2] <= 2 * expectedMm && sidesMm[1] <= 1.4 * expectedMm) return [];
  const message = `the scan's voxels measure ${sidesMm.join('×')} mm, where up to ${expectedMm} mm is expected, so small aneurysms would be missed: give the thin slices`;
  return [warning('coarse-spacing', message)];
}

/** Warnings for a scan that is unlike those expected. Spacing up to `voxelMm` is never too coarse. */
export function compareKinds(scan: ScanTraits, expected: ScanKind, voxelMm = 0): Finding[] {
  const ofModality = compareModality(scan.modality, expected);
  if (ofModality.length > 0) return ofModality;
  return [
    ...compareVessels(scan, expected),
    ...compareSpacing(scan, Math.max(expected.spacingMm[1], voxelMm)),
  ];
}
