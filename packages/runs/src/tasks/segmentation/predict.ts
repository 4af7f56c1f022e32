import { join } from 'node:path';
import type { ModelMetadata } from '@tomokit/model-file';
import { withStatistics } from '@tomokit/organ-segmentation';
import { TomokitError, isSameGrid, labelMapOn } from '@tomokit/volume';
import { readLabelMap } from '@tomokit/volume-io/node';
import { isNnunet, methodOf } from '../../methods/index.js';
import type { SegmentSettings, Segmented } from '../../methods/method.js';
import type { Predicting } from '../task.js';

/** The order of the keys, and which are left out, are part of every stored result's fingerprint. */
const settingsOf = ({ spacingMm, dense, seed = 0, structures, probabilities }: SegmentSettings) => ({
  spacingMm,
  dense: dense || undefined,
  seed,
  structures,
  probabilities: probabilities || undefined,
});

/** Returns a function that erases every label except those of `structures`. */
async function onlyStructures(metadata: ModelMetadata, structures: readonly string[]) {
  const { findStructures, keepLabels } = await import('@tomokit/nnunet/internal');
  const kept = findStructures(metadata, structures);
  return (found: Segmented): Segmented => {
    keepLabels(found.labels, kept);
    const volumes = found.volumes.filter(({ label, labels = [label] }) =>
      labels.every((one) => kept.includes(one)),
    );
    return { ...found, volumes };
  };
}

export const predicting: Predicting<SegmentSettings, Segmented> = {
  identify: (options) => ({
    settings: settingsOf(options),
    inputs: options.previousStage === undefined ? [] : [options.previousStage],
  }),
  async open(model, options) {
    const settings = { ...settingsOf(options), allow: options.allow, previousStage: options.previousStage };
    const asked =
      (settings.probabilities && '--probabilities') ?? (settings.previousStage && '--previous-stage');
    if (asked && !isNnunet(model.metadata))
      throw new TomokitError('bad-argument', `${asked} is for an nnU-Net's model, and this is none`);
    const only = settings.structures && (await onlyStructures(model.metadata, settings.structures));
    const segmenter = await (await methodOf(model)).openSegmenter!(model, settings);
    return {
      predict: (channels, progress) => segmenter.segment(channels, progress).then(only),
      async recall(scan, folder, { details, findings }) {
        if (settings.probabilities) throw new TomokitError('unsupported', 'probabilities need the network');
        const stored = await readLabelMap(join(folder, 'labels.nii.gz'));
        // A file's header rounds the affine, so the scan's own grid is used where they match.
        const labels = labelMapOn(
          isSameGrid(scan, stored) ? scan : stored,
          stored.data as Uint8Array | Uint16Array,
        );
        // An earlier tomokit stored no statistics.
        const volumes = withStatistics((details as Segmented).volumes, scan, labels);
        return { ...(details as Segmented), volumes, labels, findings };
      },
      dispose: () => segmenter.dispose(),
    };
  },
};
