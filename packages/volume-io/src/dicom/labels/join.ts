// Which scan labels belong to. Only UIDs tell.
import type { DicomLabels, DicomSeries } from '../summary.js';

type Known = Pick<DicomSeries, 'kind' | 'seriesUid' | 'frameUid' | 'imageUids'>;

/** Whether their positions are in one coordinate system. Undefined if either does not say. */
export const sharesFrame = ({ frameUids }: DicomLabels, { frameUid }: Known): boolean | undefined =>
  frameUid && frameUids.length > 0 ? frameUids.includes(frameUid) : undefined;

/**
 * The scans that the labels were drawn on: those with the images that they name, or else of the series that they
 * name, as anonymisers break the first link. Labels that name neither go by their frame of reference.
 */
export function scansOf<Series extends Known>(labels: DicomLabels, all: readonly Series[]): Series[] {
  const images = new Set(labels.imageUids);
  const scans = all.filter((one) => one.kind !== 'other' && sharesFrame(labels, one) !== false);
  const holding = scans.filter(({ imageUids }) => imageUids.some((uid) => images.has(uid)));
  if (holding.length > 0) return holding;
  if (labels.seriesUids.length > 0)
    return scans.filter(({ seriesUid }) => labels.seriesUids.includes(seriesUid));
  return images.size > 0 ? [] : scans.filter((one) => sharesFrame(labels, one));
}

/** Two readers' outlines of one organ must not be merged. */
export function nameInSeveral(files: readonly DicomLabels[]): string | undefined {
  const all = files.flatMap(({ names }) => [...new Set(names.map((name) => name.toLowerCase()))]);
  return all.find((name, i) => all.indexOf(name) < i);
}
