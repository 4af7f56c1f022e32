import { type Grid, TomokitError, type Vec3 } from '@tomokit/volume';
import { parseFile } from './parse.js';
import type { Stack } from './series.js';

/** One of a scan's own slices. */
export interface SourceSlice {
  readonly sopClassUid: string;
  readonly sopInstanceUid: string;
  readonly seriesUid: string;
  /** From 1, in a file of several frames. */
  readonly frame?: number;
  /** Of its first pixel, in LPS millimetres, as its file states it. */
  readonly position: Vec3;
  /** The nearest plane of the grid. */
  readonly plane: number;
}

/** What a result must repeat to be filed with a DICOM scan, and to point at its images. It identifies the patient. */
export interface DicomSource extends Grid {
  readonly modality: string;
  readonly studyUid: string;
  /** Its frame of reference; empty if it states none. */
  readonly frameUid: string;
  /** The directions along a row and down a column in LPS, and the spacing of rows and of columns, as stated. */
  readonly orientation: readonly number[];
  readonly pixelSpacingMm: readonly number[];
  /** In order along the grid's third axis. */
  readonly slices: readonly SourceSlice[];
  /** The first file's attributes of the patient, study and series, as stored, by tags such as `00100010`. */
  readonly attributes: Readonly<Record<string, Uint8Array>>;
}

export async function sourceOfStack(stack: Stack): Promise<DicomSource> {
  const { slices, placement, modality, studyUid, frameUid } = stack;
  if (!studyUid || !slices.every(({ instance }) => instance.uid && instance.seriesUid && instance.sopClass))
    throw new TomokitError('unsupported', 'its files lack their UIDs, so no DICOM result can point at them');
  const [{ instance: first, plane }] = slices;
  const { elements, byteArray } = (await parseFile(first.source))!.dataSet!;
  const kept = Object.values(elements).filter(({ tag, items }) => /^x00(08|10|12|20|28)/.test(tag) && !items);
  return {
    ...{ ...placement!.grid, modality, studyUid, frameUid },
    orientation: plane.slice(0, 6),
    pixelSpacingMm: plane.slice(6),
    slices: slices.map(({ instance, frame, position }, i) => ({
      sopClassUid: instance.sopClass,
      sopInstanceUid: instance.uid,
      seriesUid: instance.seriesUid,
      ...(instance.frames > 1 && { frame: frame + 1 }),
      position,
      plane: Math.round(placement!.indices[i]),
    })),
    attributes: Object.fromEntries(
      kept.map(({ tag, dataOffset, length }) => [
        tag.slice(1),
        new Uint8Array(byteArray.subarray(dataOffset, dataOffset + length)),
      ]),
    ),
  };
}
