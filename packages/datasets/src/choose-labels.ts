import type { Finding } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { DicomSeries } from '@tomokit/volume-io/dicom';
import { nameInSeveral, preferring, scansOf, seriesList } from '@tomokit/volume-io/node/internal';
import { type SeriesFilter, isDescribedAs } from './choose-series.js';

/** Each scan's Segmentations and RT Structure Sets, wherever in the export they are. */
export function labelsByScan(
  all: readonly DicomSeries[],
  filter: SeriesFilter,
): Map<DicomSeries, DicomSeries[]> {
  const found = new Map<DicomSeries, DicomSeries[]>();
  const volumes = all.filter(({ kind }) => kind === 'volume');
  for (const file of all.filter((one) => one.labels && isDescribedAs(one, filter.labelDescriptions)))
    for (const scan of scansOf(file.labels!, volumes)) found.set(scan, [...(found.get(scan) ?? []), file]);
  return found;
}

/** Combines files that outline different structures. If two outline the same one, the user must choose. */
export function chooseLabels(candidates: DicomSeries[]): { chosen: DicomSeries[]; findings: Finding[] } {
  const chosen = preferring(candidates, ({ labels }) => !labels!.isAutomatic);
  if (nameInSeveral(chosen.map(({ labels }) => labels!))) {
    const message = `it has no label, as several files outline the same; choose with --label-description, or name one in the manifest:${seriesList(chosen)}`;
    return { chosen: [], findings: [warning('several-labels', message)] };
  }
  const isAutomatic = chosen.some(({ labels }) => labels!.isAutomatic);
  const message = 'its labels say that a program made them, so they are model-labelled';
  return { chosen, findings: isAutomatic ? [warning('automatic-labels', message)] : [] };
}
