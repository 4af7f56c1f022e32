import { TomokitError } from '@tomokit/volume';

/** Refuses any of the named options that is not a whole number of at least `least`. */
export function checkWholeNumbers(options: Readonly<Record<string, number>>, least: number): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Number.isInteger(value) || value < least) {
      throw new TomokitError('bad-argument', `${name} must be a whole number from ${least} up, not ${value}`);
    }
  }
}
