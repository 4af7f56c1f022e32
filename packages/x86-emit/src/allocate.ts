// Register allocation. A variable keeps one register for its whole live range, or is spilled to memory. The
// most used choose first. Step i reads at position 2i and writes at 2i + 1, so a result may take the register
// of an operand that ends there.
import type { Step } from './lower.js';

interface Life {
  readonly variable: number;
  readonly start: number;
  end: number;
  /** Where it is read or written. */
  readonly positions: number[];
  uses: number;
  /** Variables whose register would spare it a move. */
  readonly partners: number[];
}

/** The assumed number of iterations of a loop, for weighting the uses inside it. */
const ROUNDS = 8;

export function findLives(steps: readonly Step[]): Life[] {
  const lives: Life[] = [];
  const loops: { start: number; outer: Life[] }[] = [];
  const touch = (variable: number, position: number): void => {
    const life = (lives[variable] ??= {
      variable,
      start: position,
      end: position,
      positions: [],
      uses: 0,
      partners: [],
    });
    if (life.positions.at(-1) !== position) life.positions.push(position);
    life.end = position;
    life.uses += ROUNDS ** loops.length;
    // A variable defined before a loop must stay live until the loop ends.
    loops.find(({ start }) => start > life.start)?.outer.push(life);
  };
  steps.forEach(({ name, operands, result }, i) => {
    if (name === 'repeat') loops.push({ start: 2 * i, outer: [] });
    for (const operand of operands) touch(operand, 2 * i);
    if (result >= 0) touch(result, 2 * i + 1);
    if (name === 'while' || name === 'whileBelow')
      for (const life of loops.pop()!.outer) life.end = 2 * i + 1;
    if (name !== 'copy' && name !== 'vec.mulAdd') return;
    for (const operand of operands) {
      lives[operand].partners.push(result);
      lives[result].partners.push(operand);
    }
  });
  return lives.filter(Boolean);
}

export const lowestOf = (registers: number): number => 31 - Math.clz32(registers & -registers);

/**
 * Assigns registers from the bit set `registers`, writing them into `chosen`. Returns the registers left free
 * at each position, which always suffice for the spilled operands there.
 */
export function allocate(lives: Life[], registers: number, positions: number, chosen: Int8Array): Int32Array {
  const free = new Int32Array(positions).fill(registers);
  const spare = new Int8Array(positions).fill((registers >>> 0).toString(2).replaceAll('0', '').length);
  for (const life of lives) for (const position of life.positions) spare[position]--;

  const density = ({ uses, start, end }: Life): number => uses / (end - start + 1);
  for (const { variable, start, end, positions, partners } of lives.sort((a, b) => density(b) - density(a))) {
    for (const position of positions) spare[position]++;
    let possible = registers;
    for (let at = start; at <= end && possible; at++) possible &= spare[at] > 0 ? free[at] : 0;
    if (!possible) {
      for (const position of positions) spare[position]--;
      continue;
    }
    const partner = partners.find((other) => chosen[other] >= 0 && (possible >> chosen[other]) & 1);
    const register = (chosen[variable] = partner === undefined ? lowestOf(possible) : chosen[partner]);
    for (let at = start; at <= end; at++) {
      free[at] &= ~(1 << register);
      spare[at]--;
    }
  }
  return free;
}

/** Assigns stack slots from offset `first` on, writing them into `slots`. Returns the end of the last. */
export function shareSlots(lives: Life[], slots: Map<number, number>, first: number, bytes: number): number {
  const ends: number[] = [];
  for (const { variable, start, end } of lives.sort((a, b) => a.start - b.start)) {
    const vacant = ends.findIndex((last) => last < start);
    const slot = vacant < 0 ? ends.length : vacant;
    ends[slot] = end;
    slots.set(variable, first + slot * bytes);
  }
  return first + ends.length * bytes;
}
