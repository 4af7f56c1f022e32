// A cohort may outline left and right apart where the model to fine-tune has one label for both.
import { organKey } from '@tomokit/annotations/internal';
import { TomokitError } from '@tomokit/volume';

/** The names among `names` that are a side of `pair`, unless the pair is itself among them. */
export function sidesOf(pair: string, names: readonly string[]): string[] {
  const { organ, side } = organKey(pair);
  const related = names.slice(1).filter((name) => organKey(name).organ === organ);
  return side || related.some((name) => !organKey(name).side) ? [] : related;
}

/** One label for both would be learnt at the cost of the model's two, and leave them half alive. */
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

/** Settings in which whatever is listed under the name of a pair holds for each of its sides. */
export function withSides<Settings>(settings: Settings, pair: string, sides: readonly string[]): Settings {
  const namesFor = (name: unknown): readonly unknown[] => (name === pair ? sides : [name]);
  return JSON.parse(JSON.stringify(settings), (key, value: unknown) => {
    if (Array.isArray(value)) return value.flatMap(namesFor);
    if (!(value instanceof Object)) return value;
    const entries = Object.entries(value).flatMap(([name, setting]: [string, unknown]) => {
      // Each side has half of the pair's parts.
      const own = key === 'parts' && name === pair ? Math.ceil(Number(setting) / 2) : setting;
      return namesFor(name).map((one) => [one as string, own] as const);
    });
    return Object.fromEntries(entries);
  }) as Settings;
}
