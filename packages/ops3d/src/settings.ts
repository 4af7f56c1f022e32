import { TomokitError, type WorldPoint } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';

/** Refuses a setting that is none of `choices`. */
export function checkChoice<Choice>(name: string, value: Choice, choices: readonly Choice[]): void {
  if (choices.includes(value)) return;
  throw new TomokitError(
    'bad-argument',
    `${name} must be one of ${choices.join(', ')}, not ${String(value)}`,
  );
}

/** Refuses any of the named settings that is not a finite number from `least` to `most`. */
export function checkNumbers(
  settings: Readonly<Record<string, number>>,
  { least = 0, most = Infinity, whole = false } = {},
): void {
  for (const [name, value] of Object.entries(settings)) {
    if ((whole ? Number.isInteger : Number.isFinite)(value) && value >= least && value <= most) continue;
    const wanted = `a ${whole ? 'whole ' : ''}number from ${least} ${most < Infinity ? `to ${most}` : 'up'}`;
    if (typeof value !== 'number') throw wrongArgument(value, name, wanted);
    throw new TomokitError('bad-argument', `${name} must be ${wanted}, not ${value}`);
  }
}

/** Refuses what is not three finite numbers. */
export function checkPoint(point: WorldPoint, name: string): void {
  if (point?.length !== 3 || !point.every) throw wrongArgument(point, name, '[x, y, z]');
  if (!point.every(Number.isFinite))
    throw new TomokitError('bad-argument', `${name} holds a value that is not finite: ${point.join(', ')}`);
}

/** One number for all of a tensor's spatial axes, or one for each of z, y and x. */
export type PerAxis = number | readonly number[];

/** Expands a `PerAxis` to [z, y, x]. Throws unless each is a whole number of at least `least`. */
export function eachAxis(name: string, value: PerAxis, least = 1): number[] {
  const values = typeof value === 'number' ? [value, value, value] : value;
  if (!Array.isArray(values) || values.length !== 3) throw wrongArgument(value, name, 'one number, or three');
  for (const each of values as number[]) checkNumbers({ [name]: each }, { least, whole: true });
  return values as number[];
}
