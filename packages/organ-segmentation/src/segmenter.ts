/// <reference lib="esnext.disposable" preserve="true" />
import type { ModelFile } from '@tomokit/model-file';
import type { SegmentingMethod } from '@tomokit/segmentation';
import { type Channels, methodOf } from '@tomokit/training';
import { toClosestRas } from '@tomokit/volume';
import type { SegmentOptions, SegmentResult } from './labeller.js';
import { segmentationMethods } from './methods.js';
import { isPair, measureOrgans, measureRegions } from './organ-volumes.js';
import { withStatistics } from './statistics.js';

/** A segmentation model that is loaded on the active backend. */
export interface Segmenter extends Disposable {
  /** The name of each channel that the model takes, in order. */
  readonly channels: readonly string[];
  /** Segments a scan in any axis order, and measures each label. Refuses one unlike the training scans. */
  segment(scan: Channels, options?: SegmentOptions): Promise<SegmentResult>;
  /** Frees the network's weights. */
  dispose(): void;
}

/** Loads a model of any of `methods` onto the active backend, to segment any number of scans. */
export function createSegmenter(
  model: ModelFile,
  { methods = segmentationMethods }: { readonly methods?: readonly SegmentingMethod[] } = {},
): Segmenter {
  const method = methodOf(model, methods);
  const [channels, names] = [method.channels(model), model.metadata.labels];
  const labeller = method.open(model);

  async function segment(scan: Channels, options?: SegmentOptions): Promise<SegmentResult> {
    const found = await labeller.label(scan, options);
    const [first] = [scan].flat();
    // Reorienting copies the volumes, and is needed only to tell left from right in a paired organ.
    const hasPair = (found.structures?.map(({ name }) => name) ?? names).some(isPair);
    const upright: typeof toClosestRas = hasPair ? toClosestRas : (volume) => volume;
    const volumes =
      (found as Partial<SegmentResult>).volumes ??
      (found.structures
        ? measureRegions(upright(found.labels), names, upright(first), found.structures)
        : measureOrgans(upright(found.labels), names, upright(first)));
    return { ...found, volumes: withStatistics(volumes, first, found.labels) };
  }

  const dispose = () => labeller.dispose();
  return { channels, segment, dispose, [Symbol.dispose]: dispose };
}
