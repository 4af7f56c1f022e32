import { TomokitError } from '@tomokit/volume';
import type { Architecture, Description } from '../description.js';
import { describeBaseline } from './baseline.js';
import { describeImplicitUNet } from './implicit-unet.js';
import { describeNnUNet } from './nnunet.js';
import { describeResidualUNet } from './residual-unet.js';
import { describeSwinUNetr } from './swin-unetr.js';

/** For each `kind` of network, the function that checks its architecture and describes it. */
export type Architectures = Readonly<Record<string, (architecture: never) => Description>>;

const architectures: Architectures = {
  'plain-conv-unet': describeNnUNet,
  'residual-encoder-unet': describeNnUNet,
  'residual-unet': describeResidualUNet,
  'swin-unetr-v2': describeSwinUNetr,
  'unet-2d': describeBaseline,
  'unet-3d': describeBaseline,
  impulse: describeBaseline,
  'implicit-unet': describeImplicitUNet,
};

/** Describes the network that a model's `architecture` names. `more` adds kinds to the built-in ones. */
export function describeArchitecture(architecture: unknown, more: Architectures = {}): Description {
  const known = { ...architectures, ...more };
  const kind = (architecture as Architecture | undefined)?.kind;
  if (typeof kind === 'string' && Object.hasOwn(known, kind)) return known[kind](architecture as never);
  const named = typeof kind === 'string' ? `"${kind.slice(0, 100)}"` : 'missing';
  throw new TomokitError(
    'unsupported',
    `the network's kind is ${named}, and must be one of ${Object.keys(known).join(', ')}`,
  );
}
