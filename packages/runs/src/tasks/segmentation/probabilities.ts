import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import type { Volume } from '@tomokit/volume';
import { encodeVolume } from '@tomokit/volume-io';

type Probabilities = Readonly<Record<string, Volume<Float32Array>>>;

/** The probabilities as a 4D NIfTI file, and its volumes' names: `labels` in order, then other regions. */
export async function probabilityFiles(
  probabilities: Probabilities,
  labels: readonly string[],
): Promise<Record<string, Uint8Array | string>> {
  const names = [...new Set([...labels, ...Object.keys(probabilities)])].filter((name) =>
    Object.hasOwn(probabilities, name),
  );
  const [first, ...others] = names.map((name) => probabilities[name]);
  const start = await encodeVolume(first, { compress: false });
  const header = new DataView(start.buffer, start.byteOffset);
  // dim[0] and dim[4].
  header.setInt16(40, 4, true);
  header.setInt16(48, names.length, true);
  const pieces = [
    start,
    ...others.map(({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength)),
  ];
  return {
    'probabilities.nii.gz': await buffer(
      Readable.from(pieces).pipe(createGzip({ level: 1, chunkSize: 2 ** 20 })),
    ),
    'probabilities.json': `${JSON.stringify({ volumes: names }, null, 2)}\n`,
  };
}
