import { checkNumbers } from '@tomokit/ops3d/internal';
import { type Finding, type LabelMap, TomokitError, type Volume, assertSameGrid } from '@tomokit/volume';
import { checkVolume } from '@tomokit/volume/internal';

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

/** A scan, or its channels on one grid. */
export type Channels = Volume | readonly Volume[];

/** A scan's channels, which must be one for each of `names`, and share a grid. */
export function checkChannels(scan: Channels, names: readonly string[]): readonly Volume[] {
  const channels = Array.isArray(scan) && typeof scan[0] !== 'number' ? (scan as Volume[]) : [scan as Volume];
  channels.forEach(checkIsScan);
  if (channels.length !== names.length) {
    const taken =
      names.length === 1 ? `one channel, ${names[0]}` : `${names.length} channels, ${names.join(', ')}`;
    throw new TomokitError('bad-input', `the model takes ${taken}, and the scan has ${channels.length}`);
  }
  for (const channel of channels.slice(1)) assertSameGrid(channels[0], channel);
  return channels;
}

/** Throws if a voxel is NaN or infinite. The message advises replacing such voxels with `filler`. */
export function checkFinite({ data }: Volume, name: string, filler: string): void {
  if (!(data instanceof Float32Array || data instanceof Float64Array)) return;
  for (let i = 0; i < data.length; i++) {
    if (Number.isFinite(data[i])) continue;
    throw new TomokitError('bad-input', `${name} holds NaN or infinite values: replace them with ${filler}`);
  }
}

/** The config of a preset's name. A config object is returned as it is. */
export function configNamed<Config>(
  preset: string | Config,
  presets: Readonly<Record<string, Config>>,
): Config {
  if (typeof preset !== 'string') return preset;
  if (Object.hasOwn(presets, preset)) return presets[preset];
  const names = Object.keys(presets).join(', ');
  throw new TomokitError('bad-argument', `there is no preset "${preset}": choose from ${names}`);
}

export function checkSeed(seed = 0): void {
  if (Number.isSafeInteger(seed)) return;
  throw new TomokitError('bad-argument', `a seed is a whole number, not ${JSON.stringify(seed)}`);
}

export function checkCount(count: number | undefined, name: string): void {
  if (count !== undefined) checkNumbers({ [name]: count }, { least: 1, whole: true });
}

export function checkDuration(options: { readonly steps?: number; readonly epochs?: number }): void {
  const { steps, epochs } = options;
  if (steps !== undefined && epochs !== undefined) {
    throw new TomokitError('bad-argument', 'give steps or epochs, not both');
  }
  checkCount(steps, 'steps');
  checkCount(epochs, 'epochs');
}
