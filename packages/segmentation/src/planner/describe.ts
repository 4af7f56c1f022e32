import { countParameters } from '@tomokit/networks';
import { formatQuantity } from '@tomokit/volume/internal';
import type { SlidingWindowConfig } from '../sliding-window/config.js';
import { settingsFor } from '../sliding-window/model.js';
import { type Fingerprint, medianOf } from './fingerprint.js';
import { directionOf, mirroredAxes } from './plan-parts.js';

const short = (value: number): string => String(Number(formatQuantity(value, 2)));
const sides = (values: readonly number[]): string => values.map(short).join('×');
const some = (names: readonly string[]): string =>
  names.slice(0, 6).join(', ') + (names.length > 6 ? ` and ${names.length - 6} more` : '');

function describeChannel({
  name,
  normalisation,
}: SlidingWindowConfig['preprocessing']['channels'][number]): string {
  const { method, clip, mean, masked } = normalisation;
  if (method === 'none') return `${name} as it is`;
  const how = clip
    ? `clipped to ${clip.map(short).join('…')}`
    : `${method}${mean === undefined ? ' by scan' : ''}`;
  return `${name} ${how}${masked ? ', where not 0' : ''}`;
}

/** Summarises a plan in a few lines of text. With a `fingerprint`, it describes the cohort too. */
export function describePlan(config: SlidingWindowConfig, fingerprint?: Fingerprint): string[] {
  const { labels, architecture, preprocessing, training } = config;
  const { axes, spacingMm, patchVoxels, channels, regions } = preprocessing;
  const millions = countParameters(settingsFor(config).description) / 1e6;
  const widths = Array.isArray(architecture.features) ? ` ${architecture.features.join('-')}` : '';
  const directions = mirroredAxes(config).map((axis) => directionOf(axes[axis]));
  const named = directions.map((direction) => ['left-right', 'front-back', 'up-down'][direction]);
  const kept = new Set(fingerprint?.sided.filter((_, direction) => !directions.includes(direction)).flat());
  const sided = kept.size > 0 ? `; labels with a side: ${some([...kept])}` : '';
  return [
    ...(fingerprint
      ? [
          `Cohort: ${fingerprint.sizes.length} case${fingerprint.sizes.length === 1 ? '' : 's'} of about ${sides(medianOf(fingerprint.sizes).map(Math.round))} voxels of ${sides(medianOf(fingerprint.spacingsMm))} mm`,
        ]
      : []),
    `${regions ? 'Regions' : 'Labels'}: ${some(labels.slice(1))}`,
    `Channels: ${channels.map(describeChannel).join('; ')}`,
    `Patches: ${training.batchSize} of ${sides(patchVoxels)} voxels of ${sides(spacingMm)} mm, along ${axes}`,
    `Network: ${architecture.kind}${widths}, ${short(millions)} M parameters`,
    `Training: ${training.duration} ${training.durationUnit} of ${training.optimiser ?? 'adamw'} at ${training.rate}`,
    `Mirroring: ${named.join(', ') || 'none'}${sided}`,
  ];
}
