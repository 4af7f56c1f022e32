// Matches DICOM labels to their scan, by UIDs alone.
import type { DicomLabels, DicomSeries } from '../summary.js';

type Known = Pick<DicomSeries, 'kind' | 'seriesUid' | 'frameUid' | 'imageUids'>;

/** Whether the labels and the scan share a frame of reference. Undefined if either states none. */
export const sharesFrame = ({ frameUids }: DicomLabels, { frameUid }: Known): boolean | undefined =>
  frameUid && frameUids.length > 0 ? frameUids.includes(frameUid) : undefined;

/**
 * The scans that the labels were drawn on, matched by image UIDs or, as anonymisers break those, by series
 * UID. Labels that state neither are matched by their frame of reference.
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

/** A segment name that occurs in several files, if any: two readers' outlines must not be merged. */
export function nameInSeveral(files: readonly DicomLabels[]): string | undefined {
  const all = files.flatMap(({ names }) => [...new Set(names.map((name) => name.toLowerCase()))]);
  return all.find((name, i) => all.indexOf(name) < i);
}
