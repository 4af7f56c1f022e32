/** An undirected edge. */
interface Edge {
  readonly a: number;
  readonly b: number;
}

/** Connected components by union-find: for each node, the root of its component. */
export function componentsOf(count: number, edges: readonly Edge[]): Int32Array {
  const parents = new Int32Array(count).map((_, node) => node);
  function rootOf(node: number): number {
    while (parents[node] !== node) node = parents[node] = parents[parents[node]];
    return node;
  }
  for (const { a, b } of edges) parents[rootOf(a)] = rootOf(b);
  return parents.map((_, node) => rootOf(node));
}

/** Bellman-Ford: each node's cost from the nearest start, and the node before it on that path, or −1. */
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

/** Each node's arcs lie from `starts[node]` to before `starts[node + 1]`. An arc's twin runs the other way. */
function arcsOf(count: number, edges: readonly Edge[], costs: readonly number[]) {
  const starts = new Int32Array(count + 1);
  for (const { a, b } of edges) {
    starts[a]++;
    starts[b]++;
  }
  for (let node = 0; node < count; node++) starts[node + 1] += starts[node];
  const [targets, twins] = [new Int32Array(starts[count]), new Int32Array(starts[count])];
  const rooms = new Float64Array(starts[count]);
  edges.forEach(({ a, b }, i) => {
    const there = --starts[a];
    const back = --starts[b];
    targets[there] = b;
    targets[back] = a;
    twins[there] = back;
    twins[back] = there;
    rooms[there] = rooms[back] = costs[i];
  });
  return { starts, targets, twins, rooms };
}

/**
 * A minimum cut: the largest set of nodes that maximises their gains less the costs of the edges leaving it.
 * Push-relabel moves positive gains towards negative ones until none can be reached. It overwrites `gains`.
 */
export function bestSubset(
  edges: readonly Edge[],
  costs: readonly number[],
  gains: Float64Array,
): Uint8Array {
  const [count, tiny] = [gains.length, 1e-9];
  const { starts, targets, twins, rooms } = arcsOf(count, edges, costs);
  // A node's level is its distance in arcs from a negative gain, or `count` if it reaches none.
  const [levels, queue] = [new Int32Array(count), new Int32Array(count)];
  function findLevels(): Int32Array {
    let reached = 0;
    for (let node = 0; node < count; node++) {
      levels[node] = gains[node] < -tiny ? 0 : count;
      if (levels[node] === 0 && starts[node + 1] > starts[node]) queue[reached++] = node;
    }
    for (let i = 0; i < reached; i++)
      for (let arc = starts[queue[i]], end = starts[queue[i] + 1]; arc < end; arc++)
        if (levels[targets[arc]] === count && rooms[twins[arc]] > tiny) {
          levels[targets[arc]] = levels[queue[i]] + 1;
          queue[reached++] = targets[arc];
        }
    return queue.subarray(0, reached).reverse();
  }
  /** Pushes a node's gain to lower levels, and raises its level if some is left. */
  function push(node: number): void {
    let lowest = count;
    for (let arc = starts[node]; arc < starts[node + 1]; arc++) {
      if (rooms[arc] <= tiny) continue;
      if (levels[targets[arc]] >= levels[node]) {
        lowest = Math.min(lowest, levels[targets[arc]] + 1);
        continue;
      }
      const flow = Math.min(gains[node], rooms[arc]);
      gains[node] -= flow;
      gains[targets[arc]] += flow;
      rooms[arc] -= flow;
      rooms[twins[arc]] += flow;
      if (gains[node] <= tiny) return;
    }
    levels[node] = lowest;
  }
  for (let order = findLevels(); order.some((node) => gains[node] > tiny); order = findLevels())
    for (let sweep = 0; sweep < 6; sweep++)
      for (let i = 0; i < order.length; i++) if (gains[order[i]] > tiny) push(order[i]);
  return new Uint8Array(count).map((_, node) => Number(levels[node] === count));
}
