// The networks of each kind of model, and roughly how they cover a scan.
import { type ModelFile, type Weights, modelMembers } from '@tomokit/model-file';
import { type Description, describeArchitecture } from '@tomokit/networks';
import type { Vec3 } from '@tomokit/volume';

/** One network, and the patch that it takes in a pass. */
export interface Pass {
  readonly description: Description;
  /** Gives the weights of its first ensemble member or fold. */
  readonly weights: () => Weights | Promise<Weights>;
  /** x, y, z, in the network's own voxels. */
  readonly patchVoxels: readonly number[];
  /** The number of points in each point input. */
  readonly points?: number;
  /** How many passes a scan of this volume takes, with every member and mirror image. */
  readonly countFor: (scanMm3: number, sliceMm: number) => number;
}

/** The tiling settings, of which each kind of model has only some. Its Method has checked them. */
interface Tiling {
  readonly kind?: string;
  readonly voxelMm: number;
  readonly spacingMm?: Vec3;
  readonly patchVoxels: Vec3;
  readonly tileVoxels: number;
  readonly marginVoxels?: number | Vec3;
  readonly pooled?: boolean;
  readonly overlap?: number;
  readonly mirrorAxes?: readonly number[];
  readonly points: number;
}

export const product = (numbers: readonly number[]): number => numbers.reduce((a, b) => a * b, 1);

/** The patches that cover a scan, if both were cubes. `step` is a share of a patch's side. */
const countTiles = (scanMm3: number, patchMm3: number, step: number): number =>
  (1 + Math.max(0, Math.cbrt(scanMm3 / patchMm3) - 1) / step) ** 3;

/** The brain near blood, which is all that is searched, as a share of an angiogram. */
const searchedShare = 1 / 3;

async function nnunetPasses(model: ModelFile): Promise<Pass[]> {
  const { allStages, describeStage, readSettings, weightsOfFold } = await import('@tomokit/nnunet/internal');
  const settings = readSettings(model);
  return allStages(settings).map((stage) => ({
    description: describeStage(model, stage),
    weights: () => weightsOfFold(model, stage, stage.folds[0]),
    patchVoxels: stage.patchVoxels.toReversed(),
    countFor(scanMm3, sliceMm) {
      const patchMm3 = product([...stage.patchVoxels, ...stage.spacingMm.map((mm) => mm ?? sliceMm)]);
      return (
        stage.folds.length * 2 ** stage.mirrorAxes.length * countTiles(scanMm3, patchMm3, settings.tileStep)
      );
    },
  }));
}

export async function passesOf(model: ModelFile): Promise<Pass[]> {
  const { task, architecture, preprocessing } = model.metadata;
  const tiling = preprocessing as Tiling;
  if (tiling.kind === 'nnunet') return nnunetPasses(model);
  const members = modelMembers(model);
  const weights = () => members[0].weights;
  const { kind = task === 'aneurysm' ? 'unet3d' : 'sconet' } = architecture as { kind?: string };
  if (kind === 'sconet') {
    const { describeSconet } = await import('@tomokit/sconet');
    const description = describeSconet(architecture as Parameters<typeof describeSconet>[0]);
    return [{ description, weights, patchVoxels: [], points: tiling.points, countFor: () => members.length }];
  }
  const more = kind === 'unet3d' ? { unet3d: (await import('@tomokit/unet3d')).describeUNet } : undefined;
  const description = describeArchitecture({ ...architecture, kind }, more);
  const { tileVoxels: side, voxelMm, marginVoxels = 0, mirrorAxes = [] } = tiling;
  const { patchVoxels = [side, side, side], spacingMm = [voxelMm, voxelMm, voxelMm] } = tiling;
  const margins = [marginVoxels].flat();
  const keptMm3 = product(patchVoxels.map((n, i) => spacingMm[i] * (n - 2 * margins[i % margins.length])));
  const step = task === 'segmentation' ? 1 - (tiling.overlap ?? 0.5) : 1;
  const repeats = members.length * 2 ** mirrorAxes.length * (task === 'aneurysm' ? searchedShare : 1);
  return [
    {
      ...{ description, weights },
      patchVoxels: patchVoxels.map((n) => (tiling.pooled ? n >> 1 : n)),
      countFor: (scanMm3) => repeats * countTiles(scanMm3, keptMm3, step),
    },
  ];
}
