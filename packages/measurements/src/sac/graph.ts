/** Joins two nodes, both ways. */
interface Edge {
  readonly a: number;
  readonly b: number;
}

/** For each node, one node that stands for all that are connected to it. */
export function componentsOf(count: number, edges: readonly Edge[]): Int32Array {
  const parents = new Int32Array(count).map((_, node) => node);
  function rootOf(node: number): number {
    while (parents[node] !== node) node = parents[node] = parents[parents[node]];
    return node;
  }
  for (const { a, b } of edges) parents[rootOf(a)] = rootOf(b);
  return parents.map((_, node) => rootOf(node));
}

/** Each node's cost from the nearest start, and the node before it on that path, or −1. By Bellman and Ford. */
export function shortestPaths(
  count: number,
  edges: readonly Edge[],
  costs: readonly number[],
  starts: readonly number[],
): { totals: Float64Array; previous: Int32Array } {
  const totals = new Float64Array(count).fill(Infinity);
  const previous = new Int32Array(count).fill(-1);
  for (const start of starts) totals[start] = 0;
  let changed = true;
  function relax(from: number, to: number, cost: number): void {
    if (!(totals[from] + cost < totals[to])) return;
    totals[to] = totals[from] + cost;
    previous[to] = from;
    changed = true;
  }
  while (changed) {
    changed = false;
    edges.forEach(({ a, b }, i) => {
      relax(a, b, costs[i]);
      relax(b, a, costs[i]);
    });
  }
  return { totals, previous };
}

/**
 * The largest set of nodes whose gains, less the costs of the edges that leave it, are greatest: a minimum cut.
 * Gains flow to the nearest losses until none can be reached. `gains` is used up.
 */
export function bestSubset(
  edges: readonly Edge[],
  costs: readonly number[],
  gains: Float64Array,
): Uint8Array {
  const [count, tiny] = [gains.length, 1e-9];
  // Arcs 2i and 2i + 1 are the two ways of edge i.
  const firstArc = new Int32Array(count).fill(-1);
  const [nextArc, target] = [new Int32Array(2 * edges.length), new Int32Array(2 * edges.length)];
  const room = new Float64Array(2 * edges.length);
  for (let arc = 0; arc < room.length; arc++) {
    const { a, b } = edges[arc >> 1];
    const from = arc & 1 ? b : a;
    target[arc] = a + b - from;
    room[arc] = costs[arc >> 1];
    nextArc[arc] = firstArc[from];
    firstArc[from] = arc;
  }
  const [levels, queue] = [new Int32Array(count), new Int32Array(count)];
  for (let flowing = true; flowing;) {
    let reached = 0;
    for (let node = 0; node < count; node++) {
      levels[node] = gains[node] < -tiny ? 0 : -1;
      if (levels[node] === 0) queue[reached++] = node;
    }
    for (let i = 0; i < reached; i++)
      for (let arc = firstArc[queue[i]]; arc >= 0; arc = nextArc[arc])
        if (levels[target[arc]] < 0 && room[arc ^ 1] > tiny) {
          levels[target[arc]] = levels[queue[i]] + 1;
          queue[reached++] = target[arc];
        }
    flowing = false;
    for (let i = reached - 1; i >= 0; i--) {
      const node = queue[i];
      for (let arc = firstArc[node]; arc >= 0 && gains[node] > tiny; arc = nextArc[arc]) {
        const level = levels[target[arc]];
        if (level < 0 || level >= levels[node] || room[arc] <= tiny) continue;
        const flow = Math.min(gains[node], room[arc]);
        gains[node] -= flow;
        gains[target[arc]] += flow;
        room[arc] -= flow;
        room[arc ^ 1] += flow;
        flowing = true;
      }
    }
  }
  return Uint8Array.from(levels, (level) => Number(level < 0));
}
