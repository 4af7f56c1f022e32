// Narrows an implicit U-Net, by dropping the channels with the smallest weights.

/** The sets of channels that a weight's inputs and outputs belong to: a level's, or the decoder's. */
function channelSets(name) {
  const level = Number(/\d/.exec(name));
  if (name.startsWith('decoder.output')) return ['decoder', undefined];
  if (name.startsWith('decoder.')) return [name.includes('features') ? 0 : undefined, 'decoder'];
  if (name.startsWith('lift')) return [level + 1, /scale|offset/.test(name) ? level + 1 : level];
  if (name.includes('.a.')) return [level > 0 ? level - 1 : undefined, level];
  return [level, level];
}

/** For each axis with channels of a set: that set, its length, and the channel of each of the weight's values. */
function axesOf(name, { shape }) {
  const [inputs, outputs] = channelSets(name);
  const [rows, columns] = [shape.at(-2), shape.at(-1)];
  return [
    { set: inputs, axis: -2, length: rows, channelAt: (i) => Math.floor(i / columns) % rows },
    { set: outputs, axis: -1, length: columns, channelAt: (i) => i % columns },
  ].filter(({ set, length }) => set !== undefined && length);
}

export function prune({ metadata, weights }, width) {
  const squares = {};
  for (const [name, weight] of Object.entries(weights).filter(([name]) => name.endsWith('weight')))
    for (const { set, length, channelAt } of axesOf(name, weight)) {
      squares[set] ??= new Float64Array(length);
      weight.data.forEach((value, i) => (squares[set][channelAt(i)] += value ** 2));
    }
  const kept = {};
  for (const [set, sums] of Object.entries(squares)) {
    const bySize = [...sums.keys()].sort((a, b) => sums[b] - sums[a]);
    kept[set] = new Set(bySize.slice(0, (sums.length / metadata.architecture.width) * width));
  }
  const narrowed = Object.entries(weights).map(([name, weight]) => {
    const axes = axesOf(name, weight);
    const shape = axes.reduce((sides, { set, axis }) => sides.with(axis, kept[set].size), weight.shape);
    const data = weight.data.filter((_, i) =>
      axes.every(({ set, channelAt }) => kept[set].has(channelAt(i))),
    );
    return [name, { shape, data }];
  });
  return {
    metadata: { ...metadata, architecture: { ...metadata.architecture, width } },
    weights: Object.fromEntries(narrowed),
  };
}
