/** A stable sort by ascending key, in linear time. Keys are taken as uint16. */
export function countingSort(items: Int32Array, keyOf: (item: number) => number): Int32Array {
  const keys = new Uint16Array(items.length);
  const next = new Int32Array(2 ** 16 + 1);
  for (let i = 0; i < keys.length; i++) {
    keys[i] = keyOf(items[i]);
    next[keys[i] + 1]++;
  }
  for (let key = 1; key < next.length; key++) next[key] += next[key - 1];
  const sorted = new Int32Array(items.length);
  for (let i = 0; i < keys.length; i++) sorted[next[keys[i]]++] = items[i];
  return sorted;
}
