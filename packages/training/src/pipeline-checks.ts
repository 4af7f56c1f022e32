import * as tf from '@tensorflow/tfjs-core';
import { type Finding, type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { checkVolume, wrongArgument } from '@tomokit/volume/internal';

export const untrainedFinding: Finding = {
  severity: 'warning',
  code: 'untrained-model',
  message: 'the model is untrained, so its result means nothing',
};

export function checkBackend(): void {
  try {
    tf.backend();
  } catch (cause) {
    const message = 'no TensorFlow.js backend is ready: first await useBackend() of @tomokit/backends';
    throw new TomokitError('backend', message, { cause });
  }
}

export function checkIsScan(scan: Volume | LabelMap): void {
  checkVolume(scan, 'the scan');
  if (scan.kind !== 'labels') return;
  throw new TomokitError(
    'bad-argument',
    'the scan must be an image, but is a label map; read it with readVolume',
  );
}

export function checkSeed(seed = 0): void {
  if (Number.isSafeInteger(seed)) return;
  throw new TomokitError('bad-argument', `a seed is a whole number, not ${shown(seed)}`);
}

export function checkCount(count: number | undefined, name: string): void {
  if (count === undefined || (Number.isInteger(count) && count >= 1)) return;
  throw new TomokitError('bad-argument', `${name} must be a whole number from 1 up, not ${shown(count)}`);
}

export function checkDuration(options: { readonly steps?: number; readonly epochs?: number }): void {
  checkOptions(options);
  const { steps, epochs } = options;
  if (steps !== undefined && epochs !== undefined) {
    throw new TomokitError('bad-argument', 'give steps or epochs, not both');
  }
  checkCount(steps, 'steps');
  checkCount(epochs, 'epochs');
}

const shown = (value: unknown): string => (typeof value === 'string' ? `the text "${value}"` : String(value));

/** A threshold, a preset's name or a promise in place of the options would be passed over in silence. */
export function checkOptions(options: object, name = 'the options'): void {
  if (typeof options === 'object' && options !== null && !('then' in options)) return;
  throw wrongArgument(options, name, 'an object');
}
