import { type LabelMap, TomokitError, labelMapOn } from '@tomokit/volume';

/** What each label number means; an array counts from 0. Numbers that share a name are one organ. */
export type LabelNames = Readonly<Record<number, string>>;

const plain = (name: string): string => name.trim().toLowerCase();

function namedLabels(names: LabelNames): [label: number, name: string][] {
  return Object.entries(names).flatMap(([label, name]) =>
    label === '0' ? [] : [[Number(label), plain(name)]],
  );
}

/** The distinct names, by rising label, without the background. */
export function organsOf(names: LabelNames): string[] {
  const organs = new Set(namedLabels(names).map(([, name]) => name));
  organs.delete('background');
  if (organs.size > 0 && organs.size < 256) return [...organs];
  throw new TomokitError('bad-argument', `name 1 to 255 organs, not ${organs.size}`);
}

/** Gives each voxel the place of its name in `organs`, from 1. */
export function renumberByName(labels: LabelMap, names: LabelNames, organs: readonly string[]): LabelMap {
  const named = new Map(namedLabels(names));
  const order = ['background', ...organs];
  function numberOf(label: number): number {
    const name = named.get(label);
    if (name === undefined) {
      const known = [...named].map((pair) => pair.join(' ')).join(', ');
      throw new TomokitError(
        'bad-input',
        `label ${label} has no name (${known}): name it, or renumber the map`,
      );
    }
    if (order.includes(name)) return order.indexOf(name);
    throw new TomokitError(
      'bad-input',
      `label ${label} is ${name}, but the reference has only ${organs.join(', ')}`,
    );
  }

  const { data } = labels;
  const renumbered = new Uint8Array(data.length);
  for (let i = 0, label = 0, number = 0; i < data.length; i++) {
    if (data[i] === 0) continue;
    if (data[i] !== label) number = numberOf((label = data[i]));
    renumbered[i] = number;
  }
  return labelMapOn(labels, renumbered);
}
