import type { ImplicitUNet } from '@tomokit/networks';
import {
  type Affine,
  type Grid,
  type Volume,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  scalingAffine,
  voxelCount,
} from '@tomokit/volume';
import { labelCoarseToFine } from '../coarse-to-fine.js';
import { networkPositions } from '../frame.js';
import { dropIslands } from '../islands.js';
import { type LabelOptions, type Labelled, type LogitSource, labelDensely } from '../labelling.js';
import { judgeParts } from './confidence.js';
import { type Decoder, withDecoder } from './encode.js';
import { type Body, findBody, reduceScan } from './input.js';
import { checkOrientation, mirror, turnBody } from './orientation.js';
import type { ImplicitPreprocessing } from './settings.js';

export async function labelWithImplicitUNet(
  networks: readonly ImplicitUNet[],
  { preprocessing, labels: names }: { preprocessing: ImplicitPreprocessing; labels: readonly string[] },
  { scan, target }: { scan: Volume; target: Grid },
  { dense, signal, onProgress }: LabelOptions,
): Promise<Labelled> {
  const listeners = { signal, onProgress };
  const { patchVoxels, islands, confidence } = preprocessing;
  const body = findBody(await reduceScan(scan, preprocessing.clamp, preprocessing.voxelMm, listeners));
  if (!body) {
    const found = labelMapOn(target, new Uint8Array(voxelCount(target)));
    return { found, findings: [], whyEmpty: 'the scan holds no tissue' };
  }

  async function label(decode: Decoder, toIndex: Affine): Promise<Labelled> {
    const grid = { size: target.size, affine: multiplyAffines(toIndex, target.affine) };
    const source: LogitSource = (voxels) =>
      decode(networkPositions({ grid, voxels }, scalingAffine([1, 1, 1])));
    const labels = dense
      ? labelDensely(voxelCount(grid), source, listeners)
      : labelCoarseToFine(grid, 4, source, listeners);
    const found = labelMapOn(target, await labels);
    const judge = confidence && judgeParts(names, confidence, source);
    return { found, findings: await dropIslands(found, names, islands, judge) };
  }

  const tiling = { patchVoxels, overlap: 0.5, ...listeners };
  const { fault, asStored } = await withDecoder(networks, body, tiling, async (decode) => {
    const fault =
      confidence &&
      (await checkOrientation({ networks, names, patchVoxels, confidence }, body, decode, listeners));
    return {
      fault,
      asStored: fault?.code !== 'mirrored' && (await label(decode, invertAffine(body.image.affine))),
    };
  });
  // A mirrored scan, as in situs inversus, is flipped left to right for the network.
  function labelMirrored(mirrored: Body): Promise<Labelled> {
    const toIndex = multiplyAffines(invertAffine(mirrored.image.affine), mirror);
    return withDecoder(networks, mirrored, tiling, (decode) => label(decode, toIndex));
  }
  const { found, findings } = asStored || (await labelMirrored(turnBody(body, mirror)));
  return { found, findings: fault ? [fault, ...findings] : findings };
}
