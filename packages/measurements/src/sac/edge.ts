import type { Field } from './field.js';
import { advance, clamp, sum } from './vectors.js';
import type { Patch } from './wall.js';

/** What the mean profile across a sac's wall shows. */
export interface Edge {
  /** The blur, as a standard deviation. */
  readonly blurMm: number;
  /**
   * How far the true wall lies outside the visible edge. Blur spreads an edge equally to both sides, but slow
   * blood at the wall widens only its inner half, and moves its middle inwards by about the halves'
   * difference.
   */
  readonly outwardsMm: number;
}

const [stepMm, steps] = [0.1, 20];
/** Even with uniformly bright blood, a sac's shape makes its edge asymmetric by about this much. */
const usualMm = 0.03;
const [mostOutwardsMm, mostBlurMm] = [0.3, 0.7];

export function readEdge(scan: Field, patches: readonly Patch[]): Edge {
  const profile = Array.from({ length: 2 * steps + 1 }, (_, i) =>
    sum(
      patches,
      ({ position, normal, areaMm2 }) => areaMm2 * scan(...advance(position, normal, (i - steps) * stepMm)),
    ),
  );
  const [peak, foot] = [Math.max(...profile.slice(0, steps)), Math.min(...profile.slice(steps))];
  if (!(peak > foot)) return { blurMm: mostBlurMm, outwardsMm: 0 };
  // A Gaussian-blurred step passes these fractions of its height about one standard deviation apart.
  const [inner, middle, outer] = [0.85, 0.5, 0.15].map((share) => {
    const level = foot + share * (peak - foot);
    let i = profile.indexOf(peak);
    while (profile[i + 1] > level) i++;
    return stepMm * (i + (profile[i] - level) / (profile[i] - profile[i + 1]));
  });
  return {
    blurMm: Math.min(mostBlurMm, outer - middle),
    outwardsMm: clamp(middle - inner - (outer - middle) - usualMm, 0, mostOutwardsMm),
  };
}
