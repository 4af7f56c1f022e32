import type { VolumeReader } from '@tomokit/spline-deform';
import type { ArrayCache } from '@tomokit/training';
import { type Volume, multiplyAffines, scalingAffine, volumeOn } from '@tomokit/volume';

/** Puts a scan of whole numbers away. A crop then reads only the rows that cross its box. */
export function cacheScan(scan: Volume<Uint8Array | Uint16Array>, cache: ArrayCache): VolumeReader {
  const { size, affine } = scan;
  const [width, height] = size;
  const Words = scan.data instanceof Uint8Array ? Uint8Array : Uint16Array;
  const cached = cache.put(scan.data);
  return {
    kind: 'image',
    size,
    affine,
    crop({ start, size: box }) {
      const data = new Words(box[0] * box[1] * box[2]);
      for (let z = 0, to = 0; z < box[2]; z++) {
        const first = ((start[2] + z) * height + start[1]) * width + start[0];
        const rows = cached.read(first, first + (box[1] - 1) * width + box[0]);
        for (let from = 0; from < rows.length; from += width, to += box[0])
          data.set(rows.subarray(from, from + box[0]), to);
      }
      return volumeOn({ size: box, affine: multiplyAffines(affine, scalingAffine([1, 1, 1], start)) }, data);
    },
  };
}
