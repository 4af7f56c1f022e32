import { join } from 'node:path';
import { findDetections } from '@tomokit/aneurysm-detection';
import { labelMapOn, volumeOn } from '@tomokit/volume';
import { readLabelMap, readVolume } from '@tomokit/volume-io/node';
import { methodOf } from '../../methods/index.js';
import type { DetectSettings, Detected } from '../../methods/method.js';
import type { Predicting } from '../task.js';

export interface Thresholded extends Detected {
  readonly threshold: number;
  readonly minVolumeMm3: number;
}

/** The order of the keys, and which are left out, are part of every stored result's fingerprint. */
const settingsOf = ({ allTiles, skullStrip = true }: DetectSettings) => ({
  allTiles: allTiles || undefined,
  skullStrip,
});

export const predicting: Predicting<DetectSettings, Thresholded> = {
  identify: (options) => ({
    settings: settingsOf(options),
    inputs: options.mask === undefined ? [] : [options.mask],
    threshold: options.threshold,
  }),
  async open(model, options) {
    const mask = options.mask === undefined ? undefined : await readLabelMap(options.mask);
    const detector = await (await methodOf(model)).openDetector!(model, options);
    const rule = { threshold: options.threshold ?? detector.threshold, minVolumeMm3: detector.minVolumeMm3 };
    const settings = { ...settingsOf(options), threshold: rule.threshold, allow: options.allow };
    return {
      predict: async (channels, progress) => ({
        ...(await detector.detect(channels, { ...settings, ...progress, mask: structuredClone(mask) })),
        ...rule,
      }),
      async recall(scan, folder, { details, findings }) {
        const stored = await readVolume(join(folder, 'probability.nii.gz'));
        const probability = volumeOn(scan, stored.data as Float32Array);
        const searched = labelMapOn(
          scan,
          (await readLabelMap(join(folder, 'searched.nii.gz'))).data as Uint8Array,
        );
        const detections = findDetections(probability, rule);
        return { ...(details as Detected), ...rule, detections, probability, searched, findings };
      },
      dispose: () => detector.dispose(),
    };
  },
};
