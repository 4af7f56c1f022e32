import { TomokitError } from '@tomokit/volume';
import { parseFile } from './parse.js';
import type { Stack } from './series.js';
import type { DicomSource } from './source-types.js';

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
