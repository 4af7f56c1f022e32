import { findDetections } from '@tomokit/aneurysm-detection';
import { createNnunetLabeller, nnunetMethod } from '@tomokit/nnunet';
import { readSettings } from '@tomokit/nnunet/internal';
import { createSegmenter } from '@tomokit/organ-segmentation';
import { TomokitError, affineDeterminant, assertSameGrid, labelMapOn, voxelCount } from '@tomokit/volume';
import { readLabelMap } from '@tomokit/volume-io/node';
import type { Method } from './method.js';

export const method: Method = {
  channelsOf: (model) => nnunetMethod.channels(model),
  takesSlices: (model) => readSettings(model).stages.every(({ patchVoxels: [depth] }) => depth === 1),
  async openSegmenter(model, { spacingMm, allow, probabilities, previousStage: path }) {
    if (spacingMm !== undefined)
      throw new TomokitError(
        'bad-argument',
        "an nnU-Net labels the scan's own voxels, and takes no --spacing",
      );
    const previousStage = path === undefined ? undefined : await readLabelMap(path);
    const segmenter = createSegmenter(model, { methods: [nnunetMethod] });
    const options = { allow, probabilities, previousStage };
    return {
      segment: (channels, progress) => segmenter.segment(channels, { ...options, ...progress }),
      dispose: () => segmenter.dispose(),
    };
  },
  // An nnU-Net is trained on the whole head, so there is no skull strip and no tile is skipped.
  openDetector(model) {
    const labeller = createNnunetLabeller(model);
    return {
      threshold: 0.5,
      minVolumeMm3: 0,
      async detect(channels, { threshold = 0.5, mask, allow, signal, onProgress }) {
        const [scan] = channels;
        if (mask) assertSameGrid(scan, mask);
        const found = await labeller.label(channels, { probabilities: true, allow, signal, onProgress });
        const probability = found.probabilities![found.structures[0].name];
        const searched = new Uint8Array(voxelCount(scan)).fill(1);
        let voxels = searched.length;
        for (let i = 0; mask && i < searched.length; i++) {
          if (mask.data[i] !== 0) continue;
          searched[i] = probability.data[i] = 0;
          voxels--;
        }
        return {
          detections: findDetections(probability, { threshold }),
          probability,
          searched: labelMapOn(scan, searched),
          keptMl: (voxels * Math.abs(affineDeterminant(scan.affine))) / 1000,
          tiles: { run: found.tiles, all: found.tiles },
          findings: found.findings,
        };
      },
      dispose: () => labeller.dispose(),
    };
  },
  toOnnx: (model) => nnunetMethod.toOnnx(model),
};
