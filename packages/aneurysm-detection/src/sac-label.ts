import { drawSpheres } from '@tomokit/annotations';
import { type LabelMap, type Sphere, type Volume, labelMapOn } from '@tomokit/volume';
import { tissueLevel } from './window.js';

/** The ignore label: its voxels add nothing to the loss. */
export const unjudged = 2;

/** A voxel is blood if it has this share of the contrast of the sac's core. */
const bloodShare = 0.35;
/** The least core contrast that is assumed, so that noise is not labelled as blood. */
const leastContrast = 0.15;
/** With `centred`, voxels this near a sac's centre are labelled however dim they are. */
const middleMm = 1.1;

/** A sac is seldom round, and may reach this far from its sphere's centre. */
const shellOf = ({ centre, radiusMm }: Sphere): Sphere => ({ centre, radiusMm: 1.4 * radiusMm + 0.7 });

/** Marks what is round the spheres as `unjudged`, in place, unless it is an aneurysm. */
export function leaveUnjudged(label: LabelMap, spheres: readonly Sphere[]): void {
  if (spheres.length === 0) return;
  const { data } = drawSpheres(spheres.map(shellOf), label);
  for (let i = 0; i < data.length; i++) if (data[i] && label.data[i] === 0) label.data[i] = unjudged;
}

/**
 * Labels the bright voxels of each sphere. A sac is seldom round: its sphere holds tissue, and leaves out lobes,
 * so a shell round it is `unjudged`.
 */
export function labelSacs(
  image: Volume,
  spheres: readonly Sphere[],
  { centred = false } = {},
): LabelMap<Uint8Array> {
  const { data } = image;
  const label = new Uint8Array(data.length);
  for (const { centre, radiusMm: r } of spheres) {
    const ball = (radiusMm: number): Uint8Array => drawSpheres([{ centre, radiusMm }], image).data;
    const shell = ball(shellOf({ centre, radiusMm: r }).radiusMm);
    if (!shell.includes(1)) continue;
    const [core, sac] = [ball(0.7 * r), ball(Math.min(r + 0.5, centred ? 1.25 * r : Infinity))];
    // Blur dims a small sac, so by brightness only its side next to the parent artery would be labelled.
    const middle = centred ? ball(Math.min(r, middleMm)) : undefined;
    let contrast = leastContrast;
    for (let i = 0; i < data.length; i++) if (core[i]) contrast = Math.max(contrast, data[i] - tissueLevel);
    for (let i = 0; i < data.length; i++) {
      if (middle?.[i] || (sac[i] && data[i] > tissueLevel + bloodShare * contrast)) label[i] = 1;
      else if (shell[i] && label[i] === 0) label[i] = unjudged;
    }
  }
  return labelMapOn(image, label);
}
