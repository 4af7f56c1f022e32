import type { ModelFile } from '@tomokit/model-file';
import { activeBackendName } from '@tomokit/ops3d/internal';
import type { PointCloud } from '@tomokit/sconet';
import {
  type Affine,
  type TaskOptions,
  TomokitError,
  type Volume,
  createRandom,
  multiplyAffines,
  toClosestRas,
} from '@tomokit/volume';
import { contourScan, describeContours } from './contoured-scan.js';
import { decodeDescriptors } from '../descriptor-coding.js';
import { methodOfModel, organPresetOf } from '../presets.js';
import { drawFrom } from './draw.js';
import { centredOn, coveringWindows, networkPositions, slidingFor } from '../frame.js';
import { normaliseScan } from '../normalise.js';
import { assertExtent, assertValues } from '../scan-checks.js';
import type { SconetPreset } from './settings.js';

/** A scan as the points that SCONet's ONNX graph takes. */
export interface SconetInput extends PointCloud {
  /** From RAS millimetres to the coordinates of positions and queries. */
  readonly fromWorld: Affine;
}

/** Computes a SCONet model's input points, as `segment` does for that seed. The scan must fit one window. */
export async function sconetInput(
  model: ModelFile,
  scan: Volume,
  { seed = 0, ...listeners }: TaskOptions & { readonly seed?: number } = {},
): Promise<SconetInput> {
  if (methodOfModel(model).name !== 'sconet')
    throw new TomokitError('bad-argument', 'this model takes voxels, not points');
  const settings = (organPresetOf(model) as SconetPreset).preprocessing;
  assertValues(scan, settings);
  assertExtent(scan);
  activeBackendName();
  const contoured = await contourScan(normaliseScan(toClosestRas(scan), settings), settings, listeners);
  const { frame, contours } = contoured;
  const windows = coveringWindows(frame, slidingFor(frame, settings));
  if (windows.length > 1) {
    throw new TomokitError('too-large', "the scan is larger than the model's window: crop it to the organs");
  }
  if (contours.voxels.length === 0) throw new TomokitError('bad-input', 'the scan has no contours');
  const voxels = drawFrom(createRandom(seed), contours.voxels, settings.points);
  const coded = await describeContours(contoured, voxels, settings, listeners);
  const fromWorld = multiplyAffines(centredOn(windows[0]), frame.fromWorld);
  return {
    positions: networkPositions({ grid: contours.grid, voxels }, fromWorld),
    descriptors: decodeDescriptors(coded, Int32Array.from(voxels.keys())),
    fromWorld,
  };
}
