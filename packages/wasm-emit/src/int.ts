import { I32, signed, unsigned } from './binary.js';
import { compute, getLocal, instruct, setLocal } from './module.js';

/** An `Int`, or a number that stands for itself. */
export type IntLike = Int | number;

export const pushInt = (value: IntLike): number[] =>
  typeof value === 'number' ? [0x41, ...signed(value | 0)] : getLocal(value.local);

/** An int32 or a byte address in the emitted code. */
export class Int {
  constructor(readonly local: number) {}

  /** A fresh copy, which `set` can change. */
  static of(value: IntLike): Int {
    return new Int(compute(I32, ...pushInt(value)));
  }

  static load(address: IntLike, offset = 0): Int {
    return new Int(compute(I32, ...pushInt(address), 0x28, 2, ...unsigned(offset)));
  }

  private binary(opcode: number, other: IntLike): Int {
    return new Int(compute(I32, ...pushInt(this), ...pushInt(other), opcode));
  }

  set(value: IntLike): void {
    instruct(...pushInt(value), ...setLocal(this.local));
  }

  add(other: IntLike): Int {
    return this.binary(0x6a, other);
  }
  sub(other: IntLike): Int {
    return this.binary(0x6b, other);
  }
  mul(other: IntLike): Int {
    return this.binary(0x6c, other);
  }
  div(other: IntLike): Int {
    return this.binary(0x6e, other);
  }
  rem(other: IntLike): Int {
    return this.binary(0x70, other);
  }
  and(other: IntLike): Int {
    return this.binary(0x71, other);
  }
  equals(other: IntLike): Int {
    return this.binary(0x46, other);
  }
  /** Unsigned, so a negative index is not below any length. */
  below(other: IntLike): Int {
    return this.binary(0x49, other);
  }
  /** All ones when this index lies in [0, length), else 0. */
  within(length: IntLike): Int {
    return this.below(length).mul(-1);
  }
  min(other: IntLike): Int {
    return this.below(other).choose(this, other);
  }

  /** This address, moved by `index` strides. */
  step(index: Int, stride: IntLike): Int {
    return this.add(index.mul(stride));
  }

  choose(ifTrue: IntLike, ifFalse: IntLike): Int {
    return new Int(compute(I32, ...pushInt(ifTrue), ...pushInt(ifFalse), ...pushInt(this), 0x1b));
  }

  /** Splits a flat index, last axis fastest. The first result is for the axis before `lengths`. */
  unravel(...lengths: IntLike[]): Int[] {
    const last = lengths.at(-1);
    return last === undefined ? [this] : [...this.div(last).unravel(...lengths.slice(0, -1)), this.rem(last)];
  }
}
