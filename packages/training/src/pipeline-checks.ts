import { checkNumbers } from '@tomokit/ops3d/internal';
import { type Finding, type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { checkOptions, checkVolume } from '@tomokit/volume/internal';

export const untrainedFinding: Finding = {
  severity: 'warning',
  code: 'untrained-model',
  message: 'the model is untrained, so its result means nothing',
};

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
  throw new TomokitError('bad-argument', `a seed is a whole number, not ${JSON.stringify(seed)}`);
}

export function checkCount(count: number | undefined, name: string): void {
  if (count !== undefined) checkNumbers({ [name]: count }, { least: 1, whole: true });
}

export function checkDuration(options: { readonly steps?: number; readonly epochs?: number }): void {
  checkOptions(options, "{ preset: 'tiny' }");
  const { steps, epochs } = options;
  if (steps !== undefined && epochs !== undefined) {
    throw new TomokitError('bad-argument', 'give steps or epochs, not both');
  }
  checkCount(steps, 'steps');
  checkCount(epochs, 'epochs');
}
