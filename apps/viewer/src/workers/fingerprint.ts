/** Tells texts and scans apart without holding them. `crypto.subtle` is absent on a plain http host. */
export function fingerprint(numbers: Iterable<number>): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (const word of new Int32Array(Float32Array.from(numbers).buffer)) {
    low = Math.imul(low ^ word ^ (word >>> 16), 0x01000193);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (high >>> 13);
  }
  return [low, high].map((part) => (part >>> 0).toString(36)).join('-');
}
