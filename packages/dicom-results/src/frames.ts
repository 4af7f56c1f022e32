// A Segmentation's frames: one for each segment on each of the source's slices that it meets.
import { type LabelMap, TomokitError } from '@tomokit/volume';
import { forEachRun } from '@tomokit/volume/internal';
import type { DicomSource } from '@tomokit/volume-io/dicom';

export interface Frame {
  /** From 1. */
  readonly segment: number;
  /** An index into the source's slices. */
  readonly slice: number;
  /** Pairs of a first pixel and a count. */
  readonly runs: readonly number[];
}

/** An attribute's length has 32 bits. */
const mostBytes = 2 ** 32 - 2;

/** Each label's frames, in slice order. Planes interpolated between uneven slices are left out. */
export function framesByLabel(
  labels: LabelMap,
  { slices }: DicomSource,
): Map<number, Omit<Frame, 'segment'>[]> {
  const planes = new Map<number, Map<number, number[]>>();
  forEachRun(labels, ({ label, x, y, z, length }) => {
    const own = planes.get(label) ?? planes.set(label, new Map()).get(label)!;
    (own.get(z) ?? own.set(z, []).get(z)!).push(x + y * labels.size[0], length);
  });
  const framesOf = (own: Map<number, number[]>) =>
    slices.flatMap(({ plane }, slice) => (own.has(plane) ? { slice, runs: own.get(plane)! } : []));
  return new Map([...planes].map(([label, own]) => [label, framesOf(own)]));
}

/** The Pixel Data attribute, in pieces of eight frames, since eight 1-bit frames fill whole bytes. */
export function pixelData(frames: readonly Frame[], area: number): Iterable<Uint8Array> {
  const length = 2 * Math.ceil((frames.length * area) / 16);
  if (length > mostBytes)
    throw new TomokitError(
      'too-large',
      `${frames.length} frames are past the 4 GiB that a DICOM Segmentation holds; take fewer structures`,
    );
  const head = Uint8Array.of(0xe0, 0x7f, 0x10, 0, 0x4f, 0x42, 0, 0, 0, 0, 0, 0);
  new DataView(head.buffer).setUint32(8, length, true);
  return {
    *[Symbol.iterator]() {
      yield head;
      for (let first = 0; first < frames.length; first += 8) {
        const bytes = new Uint8Array(first + 8 < frames.length ? area : length - (first / 8) * area);
        frames.slice(first, first + 8).forEach(({ runs }, frame) => {
          for (let i = 0; i < runs.length; i += 2)
            for (let bit = frame * area + runs[i], end = bit + runs[i + 1]; bit < end; bit++)
              bytes[bit >> 3] |= 1 << (bit & 7);
        });
        yield bytes;
      }
    },
  };
}
