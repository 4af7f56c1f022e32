// Emitting is done by running TypeScript: each operation on a value is added to the routine being recorded, and
// keeps its result in a new local. A target then encodes the record.

/** The lanes of a WebAssembly vector. Wider vectors are made of quarters of this size. */
export const LANES = 4;

/** A constant: an int32, or the bits of a vector's lanes, which repeat if there are too few. */
export type Literal = { readonly int: number } | { readonly bits: readonly number[] };
/** An operation's input: the index of a local, or a constant. */
export type Operand = number | Literal;

type OnInts = 'add' | 'sub' | 'mul' | 'div' | 'rem' | 'and' | 'equals' | 'below' | 'within' | 'choose';
type OnFloats = 'add' | 'sub' | 'mul' | 'div' | 'mulAdd' | 'min' | 'max' | 'atMost' | 'atLeast' | 'toInt';
type OnOneFloat = 'abs' | 'neg' | 'sqrt' | 'floor' | 'round';
type OnMasks = 'equals' | 'below' | 'above' | 'and' | 'andNot' | 'choose';
type OnIntLanes = 'intToFloat' | 'intAdd' | 'intSub' | 'intMul' | 'intShiftLeft' | 'intShiftRight';
type OnLanes = 'ofInt' | 'intLane' | 'spread' | 'quarter' | 'withQuarter';
type OnMemory = 'load' | 'loadSplat' | 'loadLane' | 'store' | 'storeLane';

/** What an `Operation` does. Most are the methods of `Int` and `Vec`. */
export type OperationName =
  | 'copy'
  | 'if'
  | 'end'
  | 'repeat'
  | 'while'
  | 'call'
  | `int.${OnInts | 'load' | 'prefetch'}`
  | `vec.${OnFloats | OnOneFloat | OnMasks | OnIntLanes | OnLanes | OnMemory}`;

/** One recorded operation. */
export interface Operation {
  readonly name: OperationName;
  /** The local that it writes, or −1. */
  readonly result: number;
  readonly operands: readonly Operand[];
  /** Bytes that are added to an address. */
  readonly offset: number;
  /** Which lane, quarter or routine; or how many lanes or bits. */
  readonly index: number;
}

/** A function that takes int32 parameters and returns nothing. */
export interface Routine {
  readonly parameters: number;
  /** The lanes of each local, parameters first. An int32 has 0. */
  readonly widths: number[];
  readonly operations: Operation[];
}

/** Routines, of which the first is the entry. Each of the others is called from one place. */
export type Program = readonly Routine[];

let routines: Routine[] = [];
let current: Routine;
let [widest, lanes] = [LANES, LANES];

/** The number of lanes of the vectors being emitted, which `withLanes` sets. */
export const vectorLanes = (): number => lanes;

/** The lanes of the narrowest vector that holds `floats` values, up to `most`. */
export const lanesFor = (floats: number, most = widest): number =>
  Math.min(most, Math.max(LANES, 2 ** Math.ceil(Math.log2(floats))));

/** Records `body` with vectors no wider than `floats` values need. */
export function withLanes<Result>(floats: number, body: () => Result): Result {
  const outer = lanes;
  lanes = lanesFor(floats);
  const result = body();
  lanes = outer;
  return result;
}

export function perform(name: OperationName, operands: Operand[], offset = 0, index = 0, result = -1): void {
  current.operations.push({ name, result, operands, offset, index });
}

/** Returns the new local, of `width` lanes, that holds the result. */
export function compute(
  width: number,
  name: OperationName,
  operands: Operand[],
  offset = 0,
  index = 0,
): number {
  const local = current.widths.push(width) - 1;
  perform(name, operands, offset, index, local);
  return local;
}

/** Adds a routine to the program and returns its index. */
export function recordRoutine(parameters: number, body: () => void): number {
  const caller = current;
  current = { parameters, widths: Array<number>(parameters).fill(0), operations: [] };
  const index = routines.push(current) - 1;
  body();
  current = caller;
  return index;
}

/** Records what `body` emits, for a target whose vectors have up to `mostLanes` lanes. */
export function record(parameters: number, body: () => void, mostLanes = LANES): Program {
  routines = [];
  widest = lanes = mostLanes;
  try {
    recordRoutine(parameters, body);
    return routines;
  } finally {
    widest = lanes = LANES;
  }
}
