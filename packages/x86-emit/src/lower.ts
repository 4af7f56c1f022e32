// A record becomes one list of steps on variables: calls are inlined, constants folded, and operations that x86
// lacks are spelt out. Each step is then an instruction or a few, which need no register but its operands'.
import type { Operand, Operation, OperationName, Program } from '@tomokit/wasm-emit';

type SpeltOut = 'call' | 'int.rem' | `vec.${'min' | 'max' | 'abs' | 'neg' | 'toInt' | 'intLane'}`;
type Own = 'parameter' | 'constant' | 'stash' | 'unstash' | 'ifBelow' | 'whileBelow';
export type StepName = Exclude<OperationName, SpeltOut> | Own | `vec.${'or' | 'xor' | 'truncate'}`;

export interface Step {
  name: StepName;
  /** The variable that it writes, or −1. */
  result: number;
  operands: number[];
  /** An int32 in place of the last operand. */
  immediate: number | undefined;
  readonly offset: number;
  /** As in the record. For a `constant`, its place in `constants`. */
  readonly index: number;
}

export interface Lowered {
  readonly steps: Step[];
  /** The lanes of each variable. An int32 has 0. */
  readonly widths: number[];
  readonly constants: (readonly number[])[];
  /** The variables that only ever hold one of `constants`, and which. */
  readonly shared: Map<number, number>;
}

const folds: Partial<Record<OperationName, (a: number, b: number) => number>> = {
  'int.add': (a, b) => a + b,
  'int.sub': (a, b) => a - b,
  'int.mul': Math.imul,
  'int.and': (a, b) => a & b,
  'int.div': (a, b) => (a >>> 0) / (b >>> 0),
  'int.equals': (a, b) => +(a === b),
  'int.below': (a, b) => +(a >>> 0 < b >>> 0),
  'int.within': (a, b) => (a >>> 0 < b >>> 0 ? -1 : 0),
};
const neutral: Partial<Record<OperationName, number>> = {
  'int.add': 0,
  'int.sub': 0,
  'int.mul': 1,
  'int.div': 1,
  'int.and': -1,
};
const commutes = new Set<OperationName>(['int.add', 'int.mul', 'int.and', 'int.equals']);

const SIGN = { bits: [1 << 31] };
/** The largest float below 2³¹. */
const MOST_INT = { bits: [0x4effffff] };
const intOf = (operand: Operand): number | undefined => (operand as { int?: number }).int;

class Lowering implements Lowered {
  readonly steps: Step[] = [];
  readonly widths: number[] = [];
  readonly constants: (readonly number[])[] = [];
  readonly shared = new Map<number, number>();
  private readonly places = new Map<string, number>();
  private readonly changing = new Set<number>();
  /** The constants of the routine in hand, which are loaded where it starts. */
  private loaded = new Map<number, Step>();
  private stashed = -1;

  constructor(
    private readonly program: Program,
    private readonly widest: number,
  ) {}

  add(name: StepName, lanes: number | undefined, operands: number[], offset = 0, index = 0): number {
    const result = lanes === undefined ? -1 : this.widths.push(lanes) - 1;
    this.steps.push({ name, result, operands, immediate: undefined, offset, index });
    return result;
  }

  inline(routine: number, given: Operand[]): void {
    const { widths, operations, parameters } = this.program[routine];
    const [outer, start] = [this.loaded, this.steps.length];
    this.loaded = new Map();
    const writes = new Int32Array(widths.length).fill(1, 0, parameters);
    for (const { result } of operations) if (result >= 0) writes[result]++;

    const values: Operand[] = [];
    const assign = (local: number, value: Operand, mustCopy = false): void => {
      const changes = writes[local] > 1;
      if (!mustCopy && !changes && !this.changing.has(value as number)) return void (values[local] = value);
      const variable = (values[local] ??= this.widths.push(widths[local]) - 1) as number;
      if (changes) this.changing.add(variable);
      this.copy(variable, value);
    };
    // Copy the arguments, so that the routine can hold them in registers even if the caller's are spilled.
    given.forEach((value, local) => assign(local, value, typeof value === 'number'));
    for (const operation of operations) {
      const operands = operation.operands.map((operand) =>
        typeof operand === 'number' ? values[operand] : operand,
      );
      const value = this.lower(operation, operands, widths[operation.result]);
      if (operation.result >= 0) assign(operation.result, value);
    }
    this.steps.splice(start, 0, ...this.loaded.values());
    this.loaded = outer;
  }

  private constantStep(result: number, bits: readonly number[]): Step {
    const key = bits.join();
    if (!this.places.has(key)) this.places.set(key, this.constants.push(bits) - 1);
    return {
      name: 'constant',
      result,
      operands: [],
      immediate: undefined,
      offset: 0,
      index: this.places.get(key)!,
    };
  }

  private copy(result: number, value: Operand): void {
    if (result === this.stashed) this.stashed = -1;
    if (typeof value === 'object' && 'bits' in value)
      return void this.steps.push(this.constantStep(result, value.bits));
    const operands = typeof value === 'number' ? [value] : [];
    this.steps.push({ name: 'copy', result, operands, immediate: intOf(value), offset: 0, index: 0 });
  }

  private variableOf(value: Operand): number {
    if (typeof value === 'number') return value;
    const variable = this.widths.push('int' in value ? 0 : this.widest) - 1;
    if ('int' in value) return (this.copy(variable, value), variable);
    const step = this.constantStep(variable, value.bits);
    if (!this.loaded.has(step.index)) {
      this.loaded.set(step.index, step);
      this.shared.set(variable, step.index);
    }
    return this.loaded.get(step.index)!.result;
  }

  private onInts(name: OperationName, a: Operand, b: Operand): Operand {
    if (name === 'int.rem')
      return this.onInts('int.sub', a, this.onInts('int.mul', this.onInts('int.div', a, b), b));
    const [left, right] = [intOf(a), intOf(b)];
    if (name === 'int.div' && right === 0) throw new RangeError('the program divides by zero');
    if (left !== undefined && right !== undefined) return { int: folds[name]!(left, right) | 0 };
    if (left !== undefined && commutes.has(name)) return this.onInts(name, b, a);
    if (right !== undefined && right === neutral[name]) return a;
    if (right === 0 && name === 'int.mul') return b;
    const operands = (right === undefined ? [a, b] : [a]).map((operand) => this.variableOf(operand));
    const result = this.add(name as StepName, 0, operands);
    this.steps.at(-1)!.immediate = right;
    return result;
  }

  private lower({ name, offset, index }: Operation, operands: Operand[], lanes: number | undefined): Operand {
    const [a, b] = operands;
    if (name === 'copy') return a;
    if (name === 'call') return (this.inline(index, operands), -1);
    if (name in folds || name === 'int.rem') return this.onInts(name, a, b);
    const variables = (values: Operand[]): number[] => values.map((value) => this.variableOf(value));
    const step = (name: StepName, ...values: Operand[]): number => this.add(name, lanes, variables(values));
    switch (name) {
      case 'vec.abs':
        return step('vec.andNot', a, SIGN);
      case 'vec.neg':
        return step('vec.xor', a, SIGN);
      // x86's min and max return the second operand for a NaN or two zeros, so both orders are combined.
      case 'vec.min':
        return step('vec.or', step('vec.atMost', a, b), step('vec.atMost', b, a));
      case 'vec.max': {
        const both = [step('vec.atLeast', a, b), step('vec.atLeast', b, a)];
        return step('vec.sub', step('vec.or', ...both), step('vec.xor', ...both));
      }
      // x86 gives −2³¹ for a NaN and for whatever is too large.
      case 'vec.toInt': {
        const truncated = step('vec.truncate', step('vec.and', a, step('vec.equals', a, a)));
        return step('vec.xor', truncated, step('vec.above', a, MOST_INT));
      }
      case 'vec.intLane': {
        const [vector] = variables([a]);
        if (vector !== this.stashed) this.add('stash', undefined, [(this.stashed = vector)]);
        return this.add('unstash', 0, [], 0, index);
      }
    }
    if (name === 'end' || name === 'repeat') this.stashed = -1;
    // x86's offsets are signed.
    if (offset !== (offset & 0x7fffffff))
      [operands[0], offset] = [this.onInts('int.add', a, { int: offset | 0 }), 0];
    return this.add(name, lanes, variables(operands), offset, index);
  }
}

export function lower(program: Program, lanes: number): Lowered {
  const lowering = new Lowering(program, lanes);
  const parameters = Array.from({ length: program[0].parameters }, (_, i) =>
    lowering.add('parameter', 0, [], 0, i),
  );
  lowering.inline(0, parameters);
  return lowering;
}
