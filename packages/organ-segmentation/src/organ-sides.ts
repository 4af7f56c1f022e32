// A cohort may outline left and right apart where the model to fine-tune has one label for both.
import { organKey } from '@tomokit/annotations/internal';
import { TomokitError } from '@tomokit/volume';

/** The left and right variants of `pair` in `names`. Empty if `names` has the pair itself. */
export function sidesOf(pair: string, names: readonly string[]): string[] {
  const { organ, side } = organKey(pair);
  const related = names.slice(1).filter((name) => organKey(name).organ === organ);
  return side || related.some((name) => !organKey(name).side) ? [] : related;
}

/** Refuses one label for an organ whose sides the model labels apart: the labels would compete. */
export function assertKeepsSides(known: readonly string[], given: readonly string[]): void {
  for (const [label, pair] of given.entries()) {
    const sides = sidesOf(pair, known);
    if (label === 0 || sides.length === 0 || sides.some((side) => given.includes(side))) continue;
    throw new TomokitError(
      'bad-input',
      `the model has ${sides.join(' and ')}, where the cases have only ${pair}: outline the sides apart, name that label ignore, or fine-tune a model that has ${pair}`,
    );
  }
}

/** Copies the settings, with every entry for `pair` replaced by one for each of its sides. */
export function withSides<Settings>(settings: Settings, pair: string, sides: readonly string[]): Settings {
  const namesFor = (name: unknown): readonly unknown[] => (name === pair ? sides : [name]);
  return JSON.parse(JSON.stringify(settings), (key, value: unknown) => {
    if (Array.isArray(value)) return value.flatMap(namesFor);
    if (!(value instanceof Object)) return value;
    const entries = Object.entries(value).flatMap(([name, setting]: [string, unknown]) => {
      // Each side may keep half as many connected components as the pair.
      const own = key === 'parts' && name === pair ? Math.ceil(Number(setting) / 2) : setting;
      return namesFor(name).map((one) => [one as string, own] as const);
    });
    return Object.fromEntries(entries);
  }) as Settings;
}
