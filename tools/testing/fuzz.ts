import { createRandom, drawIndex, isTomokitError } from '@tomokit/volume';

/** TOMOKIT_FUZZ=100 makes every fuzz test a hundred times as long. */
export const fuzzRuns = (runs: number) => runs * Number(process.env.TOMOKIT_FUZZ ?? 1);

// The inputs have a few kilobytes. Both caps are far above what reading one takes, so only a runaway meets them.
const [mostCpuSeconds, mostMiB] = [5, 256];

/** What `read` gives, or undefined if it throws our error. Any other error, or a runaway, throws. */
export async function readsOrExplains<Result>(read: () => Result | Promise<Result>) {
  const before = process.resourceUsage();
  let result: Result | undefined;
  try {
    result = await read();
  } catch (error) {
    if (!isTomokitError(error) || error.message.length > 4000) throw error;
  }
  const after = process.resourceUsage();
  const seconds = (after.userCPUTime - before.userCPUTime) / 1e6;
  const mib = (after.maxRSS - before.maxRSS) / 1024;
  if (seconds > mostCpuSeconds || mib > mostMiB) throw new Error(`It took ${seconds} s and ${mib} MiB.`);
  return result;
}

/** Calls `attempt` with one seed after another, and counts the inputs that were read and those that were refused. */
export async function fuzz(runs: number, attempt: (random: () => number) => Promise<unknown>) {
  const counts = { read: 0, refused: 0 };
  for (let seed = 0; seed < fuzzRuns(runs); seed++) {
    const result = await attempt(createRandom(seed)).catch((cause) => {
      throw new Error(`Seed ${seed}: ${cause}`, { cause });
    });
    counts[result === undefined ? 'refused' : 'read']++;
  }
  return counts;
}

export const drawFrom = <Item>(random: () => number, items: readonly Item[]) =>
  items[drawIndex(random, items.length)];

const pieces = [
  ...['', '0', '-1', '9', '99999', '1e99', 'nan', 'none', 'null', '[]', '{}', 'constructor'],
  ...' \n\r\t,;"(\\\0\x01\x7f\x80\xff',
  // The extremes of 16 and 32 bits, NaN and infinity.
  ...['\xff\x7f', '\0\x80', '\0\0\0\0', '\xff\xff\xff\xff', '\xff\xff\xff\x7f', '\0\0\x80\x7f'],
].map((piece) => Buffer.from(piece, 'latin1'));

/** A few pieces overwritten, inserted, dropped or repeated, and sometimes an early end. */
export function mutated(sound: Uint8Array, random: () => number): Buffer {
  let bytes = Buffer.from(sound);
  for (let edits = 1 + drawIndex(random, 3); edits > 0; edits--) {
    const [at, from, kind] = [drawIndex(random, bytes.length), drawIndex(random, bytes.length), random()];
    const piece =
      kind < 0.15
        ? bytes.subarray(from, from + drawIndex(random, 40))
        : kind < 0.3
          ? Buffer.of(drawIndex(random, 256))
          : drawFrom(random, pieces);
    const dropped = random() < 0.75 ? piece.length : drawIndex(random, 4);
    bytes = Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + dropped)]);
  }
  return random() < 0.1 ? bytes.subarray(0, drawIndex(random, bytes.length)) : bytes;
}
