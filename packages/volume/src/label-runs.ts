import { type LabelMap, checkTypedData } from './volume.js';

/** A run of consecutive voxels of one label along x, starting at x, y, z. */
export interface LabelRun {
  readonly label: number;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly length: number;
}

function skipZeros(words: Int32Array, at: number): number {
  while (at + 4 <= words.length && (words[at] | words[at + 1] | words[at + 2] | words[at + 3]) === 0) at += 4;
  return at;
}

/** Gives a function that finds the first voxel from an index on that is not 0, or else the end. */
function labelFinder(data: LabelMap['data']): (from: number) => number {
  const perWord = 4 / data.BYTES_PER_ELEMENT;
  const lead = Math.min((-data.byteOffset & 3) / data.BYTES_PER_ELEMENT, data.length);
  const wordCount = Math.floor((data.length - lead) / perWord);
  const words =
    wordCount > 0
      ? new Int32Array(data.buffer, data.byteOffset + lead * data.BYTES_PER_ELEMENT, wordCount)
      : new Int32Array();
  return (i) => {
    const word = Math.max(0, Math.ceil((i - lead) / perWord));
    for (const end = Math.min(lead + word * perWord, data.length); i < end; i++) if (data[i] !== 0) return i;
    i = Math.min(lead + skipZeros(words, word) * perWord, data.length);
    while (i < data.length && data[i] === 0) i++;
    return i;
  };
}

/** Visits each run of non-zero labels, in storage order. Much faster than visiting each voxel. */
export function forEachRun({ data, size: [nx, ny] }: LabelMap, visit: (run: LabelRun) => void): void {
  checkTypedData(data);
  const nextLabel = labelFinder(data);
  for (let i = nextLabel(0); i < data.length; i = nextLabel(i)) {
    const row = Math.floor(i / nx);
    const z = Math.floor(row / ny);
    const y = row - z * ny;
    const start = row * nx;
    // Runs that touch need no search.
    for (let label, end = start + nx; i < end && (label = data[i]) !== 0;) {
      const first = i++;
      while (i < end && data[i] === label) i++;
      visit({ label, x: first - start, y, z, length: i - first });
    }
  }
}
