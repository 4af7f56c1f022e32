import { type Operand, type OperationName, compute, perform } from './record.js';

/** An `Int`, or a constant. */
export type IntLike = Int | number;

export const intOperand = (value: IntLike): Operand =>
  typeof value === 'number' ? { int: value | 0 } : value.local;

/** An int32 or a byte address in the emitted code. */
export class Int {
  constructor(readonly local: number) {}

  /** A fresh copy, which `set` can change. */
  static of(value: IntLike): Int {
    return new Int(compute(0, 'copy', [intOperand(value)]));
  }

  static load(address: IntLike, offset = 0): Int {
    return new Int(compute(0, 'int.load', [intOperand(address)], offset));
  }

  private binary(name: OperationName, other: IntLike): Int {
    return new Int(compute(0, name, [this.local, intOperand(other)]));
  }

  set(value: IntLike): void {
    perform('copy', [intOperand(value)], 0, 0, this.local);
  }

  /** Prefetches the cache line at this address, if the target can. The address need not be valid. */
  prefetch(offset = 0): void {
    perform('int.prefetch', [this.local], offset);
  }

  add(other: IntLike): Int {
    return this.binary('int.add', other);
  }
  sub(other: IntLike): Int {
    return this.binary('int.sub', other);
  }
  mul(other: IntLike): Int {
    return this.binary('int.mul', other);
  }
  div(other: IntLike): Int {
    return this.binary('int.div', other);
  }
  rem(other: IntLike): Int {
    return this.binary('int.rem', other);
  }
  and(other: IntLike): Int {
    return this.binary('int.and', other);
  }
  equals(other: IntLike): Int {
    return this.binary('int.equals', other);
  }
  /** Unsigned, so a negative index is not below any length. */
  below(other: IntLike): Int {
    return this.binary('int.below', other);
  }
  /** All ones when this index lies in [0, length), else 0. */
  within(length: IntLike): Int {
    return this.binary('int.within', length);
  }
  min(other: IntLike): Int {
    return this.below(other).choose(this, other);
  }

  /** This address, moved by `index` strides. */
  step(index: Int, stride: IntLike): Int {
    return this.add(index.mul(stride));
  }

  choose(ifTrue: IntLike, ifFalse: IntLike): Int {
    return new Int(compute(0, 'int.choose', [intOperand(ifTrue), intOperand(ifFalse), this.local]));
  }

  /** Splits a flat index into indices, last axis fastest. `lengths` omits the outermost axis. */
  unravel(...lengths: IntLike[]): Int[] {
    const last = lengths.at(-1);
    return last === undefined ? [this] : [...this.div(last).unravel(...lengths.slice(0, -1)), this.rem(last)];
  }
}
