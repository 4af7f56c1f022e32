import { type LabelMap, TomokitError, labelMapOn } from '@tomokit/volume';
import { someOf } from './findings.js';
import { type LabelNames, namedLabels } from './label-names.js';

const mostStrays = 300;

function undeclared(strays: number[], names: LabelNames | string): TomokitError {
  const numbers = someOf(strays.sort((a, b) => a - b));
  if (typeof names === 'string') {
    return new TomokitError(
      'bad-input',
      `a mask of one organ holds one label, but this one holds ${numbers}`,
    );
  }
  const known = someOf(namedLabels(names).map((pair) => pair.join(' ')));
  const subject = strays.length === 1 ? `label ${numbers} has` : `labels ${numbers} have`;
  return new TomokitError(
    'bad-input',
    `${subject} no name (${known}): name every number, as in --labels ${strays[0]}=NAME, where NAME may be background or ignore`,
  );
}

/**
 * Gives each voxel the number of its label's name. One name stands for a mask's only non-zero value.
 * Labels without a name are an error that lists them.
 */
export function renumber(
  map: LabelMap,
  names: LabelNames | string,
  numberOf: (name: string) => number,
): LabelMap<Uint8Array> {
  const { data } = map;
  const result = new Uint8Array(data.length);
  const numbers = new Map<number, number>();
  const strays: number[] = [];
  for (let i = 0, label = 0, number = 0; i < data.length && strays.length < mostStrays; i++) {
    if (data[i] === 0) continue;
    if (data[i] !== label) {
      label = data[i];
      if (!numbers.has(label)) {
        const name = typeof names === 'string' ? names : (names[label] as string | undefined);
        if (name === undefined || typeof names === 'string') strays.push(label);
        numbers.set(label, name === undefined ? 0 : numberOf(name));
      }
      number = numbers.get(label)!;
    }
    result[i] = number;
  }
  if (strays.length > (typeof names === 'string' ? 1 : 0)) throw undeclared(strays, names);
  return labelMapOn(map, result);
}
