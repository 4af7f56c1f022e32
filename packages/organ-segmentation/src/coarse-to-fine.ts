import { type Grid, type TaskOptions, type Vec3, perAxis, spacingMm, voxelCount } from '@tomokit/volume';
import { Labelling, type LogitSource, marginStepsPerLogit, queried } from './labelling.js';

/** The largest step of the first lattice, in cells of the latent grid. */
const coarsestStep = 0.5;
/** The logit margin that two nodes one cell apart both need for their class to be assumed between them. */
const safeMargin = 20;

/** Every `stride`th voxel of an axis, and the last. */
function nodes(length: number, stride: number): Int32Array {
  return Int32Array.from({ length: Math.ceil((length - 1) / stride) + 1 }, (_, i) =>
    Math.min(i * stride, length - 1),
  );
}

interface Halving {
  readonly size: Vec3;
  readonly axis: number;
  /** The distance in voxels from a new node to the older nodes on either side. */
  readonly stride: number;
  /** The nodes to fill, along x, y and z. */
  readonly lattice: readonly Int32Array[];
  /** The margin needed, in the units of `Labelling.states`. At its cap, `queried`, no voxel has enough. */
  readonly margin: number;
}

const [lowBits, highBits] = [0x01010101, 0x80808080 | 0];

/** The bytewise minimum of two words that each pack four 7-bit margins. */
function weakerOfFour(first: number, second: number): number {
  const a = first & ~highBits;
  const b = second & ~highBits;
  const isSecond = Math.imul((((a | highBits) - b) >>> 7) & lowBits, 0xff);
  return (b & isSecond) | (a & ~isSecond);
}

/** Fills a whole row's voxels four at a time, and gives the first that must be looked at singly. */
function fillByFours(
  { labelWords, stateWords }: Labelling,
  voxel: number,
  end: number,
  back: number,
  ahead: number,
  margin: number,
): number {
  const margins = Math.imul(margin, lowBits);
  for (; voxel + 4 <= end; voxel += 4) {
    const four = labelWords.getInt32(voxel - back, true);
    const weaker = weakerOfFour(
      stateWords.getInt32(voxel - back, true),
      stateWords.getInt32(voxel + ahead, true),
    );
    const isFirm = (((weaker | highBits) - margins) & highBits) === highBits;
    if (four !== labelWords.getInt32(voxel + ahead, true) || !isFirm) break;
    labelWords.setInt32(voxel, four, true);
    stateWords.setInt32(voxel, weaker, true);
  }
  return voxel;
}

/** A new node takes its two neighbours' class if they agree with enough margin, or else is queried. */
function fillRow(
  labelling: Labelling,
  { size, axis, stride, lattice, margin }: Halving,
  y: number,
  z: number,
): void {
  const { labels, states } = labelling;
  const xs = lattice[0];
  const row = size[0] * (y + size[1] * z);
  const step = axis === 0 ? 1 : axis === 1 ? size[0] : size[0] * size[1];
  const back = stride * step;
  const ahead = axis === 0 ? back : Math.min(stride, size[axis] - 1 - (axis === 1 ? y : z)) * step;
  const last = axis === 0 ? row + size[0] - 1 : labels.length;
  const isWhole = xs.length === size[0];
  for (let i = 0; i < xs.length; i++) {
    if (isWhole) i = fillByFours(labelling, row + i, row + xs.length - 1, back, ahead, margin) - row;
    const voxel = row + xs[i];
    const after = Math.min(voxel + ahead, last);
    const weaker = Math.min(states[voxel - back] & ~queried, states[after] & ~queried);
    const label = labels[voxel - back];
    if (label !== labels[after] || weaker < margin) labelling.ask(voxel);
    else {
      labels[voxel] = label;
      states[voxel] = weaker;
    }
  }
}

/**
 * Gives a function that queues those neighbours of a queried voxel whose class differs and was only assumed.
 * At a face of the grid the neighbourhood wraps round, which at worst costs a few queries.
 */
function neighbourAsker(labelling: Labelling, [nx, ny]: Vec3): (voxel: number) => void {
  const { labels, states, labelWords, stateWords } = labelling;
  const lines = Int32Array.from(
    { length: 9 },
    (_, i) => nx * ((i % 3) - 1 + ny * (Math.floor(i / 3) - 1)) - 1,
  );
  const threeBytes = 0x010101;
  return (voxel) => {
    const label = labels[voxel];
    for (let n = 0; n < lines.length; n++) {
      const start = voxel + lines[n];
      const isSettled =
        start >= 0 &&
        start + 4 <= labels.length &&
        ((labelWords.getInt32(start, true) & 0xffffff) === label * threeBytes ||
          (~stateWords.getInt32(start, true) & (queried * threeBytes)) === 0);
      if (isSettled) continue;
      for (let i = Math.max(start, 0); i < Math.min(start + 3, labels.length); i++)
        if (states[i] < queried && labels[i] !== label) labelling.ask(i);
    }
  };
}

/** Queries along each class boundary until both sides are known. This finds parts missed by the lattice. */
async function followSurfaces(labelling: Labelling, size: Vec3, answered: Int32Array[]): Promise<void> {
  const askAround = neighbourAsker(labelling, size);
  for (const voxels of answered) voxels.forEach(askAround);
  for (let fresh = await labelling.answer(); fresh.length > 0; fresh = await labelling.answer())
    fresh.forEach(askAround);
}

/**
 * Labels a grid by querying a coarse lattice and halving it one axis at a time, with further queries only
 * where neighbours disagree or are unsure. `cellSide` is the latent grid's, in the units of the grid's affine.
 */
export async function labelCoarseToFine(
  grid: Grid,
  cellSide: number,
  source: LogitSource,
  listeners: TaskOptions,
): Promise<Uint8Array> {
  const { size } = grid;
  const spacing = spacingMm(grid.affine).map((step) => step / cellSide);
  const halvings = spacing.map((step) => Math.max(0, Math.floor(Math.log2(coarsestStep / step))));
  const strides = halvings.map((count) => 2 ** count);
  const passes = halvings[0] + halvings[1] + halvings[2] + 1;
  const labelling = new Labelling(voxelCount(grid), source, listeners);
  const answered: Int32Array[] = [];

  async function runPass(pass: number, slices: Int32Array, visit: (z: number) => void): Promise<void> {
    for (const z of slices) {
      labelling.done = (pass + z / size[2]) / passes;
      visit(z);
      if (labelling.isBatchFull) answered.push(await labelling.answer());
    }
    answered.push(await labelling.answer());
  }

  const [xs, ys, zs] = size.map((length, axis) => nodes(length, strides[axis]));
  await runPass(0, zs, (z) => {
    for (const y of ys) for (const x of xs) labelling.ask(x + size[0] * (y + size[1] * z));
  });
  for (let pass = 1; pass < passes; pass++) {
    const gaps = perAxis((axis) => (strides[axis] > 1 ? strides[axis] * spacing[axis] : 0));
    const axis = gaps.indexOf(Math.max(...gaps));
    const stride = (strides[axis] /= 2);
    const lattice = size.map((length, other) => nodes(length, strides[other]));
    lattice[axis] = lattice[axis].filter((node, i) => i % 2 === 1 && node < size[axis] - 1);
    const margin = Math.min(Math.ceil(safeMargin * gaps[axis] * marginStepsPerLogit), queried);
    const halving = { size, axis, stride, lattice, margin };
    await runPass(pass, lattice[2], (z) => lattice[1].forEach((y) => fillRow(labelling, halving, y, z)));
  }
  await followSurfaces(labelling, size, answered);
  return labelling.labels;
}
