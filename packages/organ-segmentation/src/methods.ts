import { type SegmentingMethod, slidingWindowMethod } from '@tomokit/segmentation';
import { impulseMethod, swinMethod, unetMethod } from './baselines/method.js';
import { implicitMethod } from './implicit/method.js';
import type { OrganMethod } from './organ-method.js';
import { sconetMethod } from './sconet/method.js';

/** The Methods that `organPresets` are for. */
export const organMethods: readonly OrganMethod[] = [
  implicitMethod,
  sconetMethod,
  unetMethod,
  swinMethod,
  impulseMethod,
];

/** The Methods whose models `createSegmenter` takes by default. */
export const segmentationMethods: readonly SegmentingMethod[] = [...organMethods, slidingWindowMethod];
