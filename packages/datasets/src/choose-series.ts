import type { DicomSeries } from '@tomokit/volume-io/dicom';
import { isAskedFor, isOriginal, kindNamed, magnitudes, preferring } from '@tomokit/volume-io/node/internal';

/** Limits which DICOM series may be chosen as a study's scan. */
export interface SeriesFilter {
  /** Such as `CT` or `MR`. */
  readonly modality?: string;
  /** The series description must contain one of these, in any letter case. */
  readonly descriptions?: readonly string[];
  /** The description of its Segmentation or RT Structure Set must contain one of these. */
  readonly labelDescriptions?: readonly string[];
  /** Its series number. */
  readonly series?: number;
  /** The index, from 0, of the volume within a series that has several. */
  readonly volume?: number;
}

const timeOfFlight = /(?<![a-z])tof|time.of.flight/i;
const angiogram = /(?<![a-z])(mra|s?3di)(?![a-z])|angio|willis/i;
const sharpKernel = /lung|bone/i;
const phaseWords =
  /arter|(?<![a-z])(art|ven|pv|pre|post)|port|delay|late|nativ|plain|non|without|unenh|nephro|excret/gi;

const phaseOf = ({ description }: DicomSeries): string => String(description.toLowerCase().match(phaseWords));
const thicknessMm = ({ spacingMm }: DicomSeries): number => spacingMm?.[2] ?? NaN;
const lengthMm = (series: DicomSeries): number => (series.size?.[2] ?? NaN) * thicknessMm(series);

/** Whether `a` is a thinner reconstruction of the acquisition that gave `b`, and leaves little of it out. */
function supersedes(a: DicomSeries, b: DicomSeries): boolean {
  return (
    a.modality === 'CT' &&
    b.modality === 'CT' &&
    a.acquisitionTime !== '' &&
    a.acquisitionTime === b.acquisitionTime &&
    phaseOf(a) === phaseOf(b) &&
    thicknessMm(a) < 0.9 * thicknessMm(b) &&
    lengthMm(a) >= 0.9 * lengthMm(b) - thicknessMm(b)
  );
}

export const isDescribedAs = ({ description }: DicomSeries, wanted?: readonly string[]): boolean =>
  wanted?.some((words) => description.toLowerCase().includes(words.toLowerCase())) ?? true;

function passes(series: DicomSeries, filter: SeriesFilter): boolean {
  const { modality } = series;
  return (
    (filter.modality?.toUpperCase() ?? modality) === modality &&
    isAskedFor(series, filter) &&
    isDescribedAs(series, filter.descriptions)
  );
}

/**
 * The best series of a study: one, or several if they tie. A damaged series competes like an intact one, so
 * that it is reported rather than silently replaced.
 */
export function bestSeries(
  study: readonly DicomSeries[],
  filter: SeriesFilter,
  isLabelled: (series: DicomSeries) => boolean,
): DicomSeries[] {
  let left = study.filter((series) => series.kind === 'volume' && passes(series, filter));
  left = preferring(preferring(left, isLabelled), ({ modality }) => modality === 'CT' || modality === 'MR');
  left = preferring(magnitudes(left), isOriginal);
  const named = (words: RegExp) => (series: DicomSeries) => words.test(series.description);
  left = left.every(({ modality }) => modality === 'MR')
    ? preferring(preferring(left, named(timeOfFlight)), named(angiogram))
    : preferring(left, (series) => !named(sharpKernel)(series));
  left = preferring(left, ({ description }) => !kindNamed(description));
  return left.filter((series) => !left.some((other) => supersedes(other, series)));
}
