import { join } from 'node:path';
import { isSameGrid, labelMapOn } from '@tomokit/volume';
import { readLabelMap } from '@tomokit/volume-io/node';
import { methodOf } from '../../methods/index.js';
import type { SegmentSettings, Segmented } from '../../methods/method.js';
import type { Predicting } from '../task.js';

/** The order of the keys, and which are left out, are part of every stored result's fingerprint. */
const settingsOf = ({ spacingMm, dense, seed = 0 }: SegmentSettings) => ({
  spacingMm,
  dense: dense || undefined,
  seed,
});

export const predicting: Predicting<SegmentSettings, Segmented> = {
  identify: (options) => ({ settings: settingsOf(options) }),
  async open(model, options) {
    const settings = { ...settingsOf(options), allow: options.allow };
    const segmenter = await (await methodOf(model)).openSegmenter!(model, settings);
    return {
      predict: (channels, progress) => segmenter.segment(channels, progress),
      async recall(scan, folder, { details, findings }) {
        const stored = await readLabelMap(join(folder, 'labels.nii.gz'));
        // A header rounds the affine.
        const labels = labelMapOn(isSameGrid(scan, stored) ? scan : stored, stored.data as Uint8Array);
        return { ...(details as Segmented), labels, findings };
      },
      dispose: () => segmenter.dispose(),
    };
  },
};
