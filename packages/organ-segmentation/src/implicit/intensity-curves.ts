// Intensity augmentation: a random curve per label mimics other contrast phases, scanners and builds.
import { type Random, drawUniform } from '@tomokit/volume';
import { topCode } from '../patches.js';
import type { ImplicitPreset } from './settings.js';

type Curve = readonly (readonly [from: number, to: number])[];

/** Codes below this are fat and air, which take up no contrast. It is −90 HU in the default window. */
export const fatCode = 45;
export const muscleCode = 130;
/** Most of an organ lies within this many codes of its median. */
const organSpread = 14;
const enhancedShare = 0.6;

function follow(curve: Curve, code: number): number {
  const next = curve.findIndex(([from]) => from >= code);
  if (next === 0) return curve[0][1];
  const [[x0, y0], [x1, y1]] = [curve[next - 1], curve[next]];
  return y0 + ((y1 - y0) * (code - x0)) / (x1 - x0);
}

/** Air stays air. Fat may fade, as in a thin or oedematous patient, and what is brighter than muscle varies most. */
function drawBodyCurve(random: Random, strength: number): Curve {
  const within = (low: number, high: number): number => strength * drawUniform(random, low, high);
  const muscle = muscleCode + within(-12, 12);
  const fat = fatCode + within(-15, 15) + (random() < 0.25 ? within(0, 45) : 0);
  const enhanced = muscle + 45 * 2 ** within(-1.5, 1);
  return [
    [0, 0],
    [fatCode, fat],
    [muscleCode, muscle],
    [175, enhanced],
    [topCode, Math.max(topCode, enhanced + 40)],
  ];
}

function drawOrganCurve(random: Random, body: Curve, median: number, target: number): Curve {
  const slope = drawUniform(random, 0.4, 1.4);
  const around = (code: number) => [code, target + slope * (code - median)] as const;
  return [...body.slice(0, 2), around(Math.max(median - organSpread, fatCode + 1)), around(topCode)];
}

/** Whether organs may be given another enhancement, and lesions. */
export const variesOrgans = ({ labels, training }: ImplicitPreset): boolean =>
  labels.slice(1).every((name) => Object.hasOwn(training.augmentation.enhancement, name));

/** A lookup table indexed by 256 × label + code. `medians` has a code for each label, even the ignored. */
export function drawIntensityCurves(
  random: Random,
  medians: readonly number[],
  preset: ImplicitPreset,
): Float32Array {
  const { intensity, enhancement } = preset.training.augmentation;
  const [low, high] = preset.preprocessing.clamp;
  const body = drawBodyCurve(random, intensity);
  const isEnhanced = variesOrgans(preset) && random() < enhancedShare;
  const curves = medians.map((median, label) => {
    if (!isEnhanced || label === 0 || label === preset.labels.length) return body;
    const target = drawUniform(random, ...enhancement[preset.labels[label]]);
    return drawOrganCurve(random, body, median, (topCode * (target - low)) / (high - low));
  });
  return new Float32Array(256 * curves.length).map((_, i) => follow(curves[i >> 8], i & 255));
}
