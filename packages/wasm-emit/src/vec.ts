import { I32, V128, unsigned } from './binary.js';
import { Int, type IntLike, pushInt } from './int.js';
import { compute, engine, getLocal, instruct, setLocal } from './module.js';

/** The values in a `Vec`. */
export const LANES = 4;
/** The size of a lane. */
export const FLOAT_BYTES = 4;
/** The size of a `Vec`. */
export const VECTOR_BYTES = LANES * FLOAT_BYTES;

/** A number stands for itself in every lane. */
export type VecLike = Vec | number;

const simd = (opcode: number): number[] => [0xfd, ...unsigned(opcode)];
const access = (opcode: number, offset: number): number[] => [...simd(opcode), 2, ...unsigned(offset)];
const constant = (lanes: Float32Array | Int32Array): number[] => [
  ...simd(12),
  ...new Uint8Array(lanes.buffer),
];
const push = (value: VecLike): number[] =>
  typeof value === 'number' ? constant(new Float32Array(LANES).fill(value)) : getLocal(value.local);
const result = (...bytes: number[]): Vec => new Vec(compute(V128, ...bytes));
const operate = (opcode: number, ...operands: VecLike[]): Vec =>
  result(...operands.flatMap(push), ...simd(opcode));

/** Four float32 lanes in the emitted code. The methods named `int…` treat them as int32. */
export class Vec {
  constructor(readonly local: number) {}

  /** A fresh copy, which `set` can change. */
  static of(value: VecLike): Vec {
    return result(...push(value));
  }

  static ofLanes(values: readonly number[]): Vec {
    return result(...constant(Float32Array.from(values)));
  }

  static ofBits(bits: number): Vec {
    return result(...constant(new Int32Array(LANES).fill(bits)));
  }

  static ofInt(value: Int): Vec {
    return result(...pushInt(value), ...simd(17)).intToFloat();
  }

  /** It reads all four lanes, so leave room after an array's last value. */
  static load(address: IntLike, offset = 0): Vec {
    return result(...pushInt(address), ...access(0, offset));
  }

  static loadSplat(address: Int, offset = 0): Vec {
    return result(...pushInt(address), ...access(9, offset));
  }

  static gather([first, ...others]: readonly Int[], offset = 0): Vec {
    return others.reduce(
      (vector, address, i) => result(...pushInt(address), ...push(vector), ...access(86, offset), i + 1),
      Vec.loadSplat(first, offset),
    );
  }

  /** Writes the first `lanes` lanes, `stride` bytes apart. */
  store(address: Int, offset = 0, lanes = LANES, stride = FLOAT_BYTES): void {
    const operands = [...pushInt(address), ...push(this)];
    if (lanes >= LANES && stride === FLOAT_BYTES) return instruct(...operands, ...access(11, offset));
    for (let lane = 0; lane < lanes; lane++)
      instruct(...operands, ...access(90, offset + lane * stride), lane);
  }

  set(value: VecLike): void {
    instruct(...push(value), ...setLocal(this.local));
  }

  /** One lane in every lane. */
  spread(lane: number): Vec {
    const bytes = Array.from({ length: VECTOR_BYTES }, (_, i) => lane * FLOAT_BYTES + (i % FLOAT_BYTES));
    return result(...push(this), ...push(this), ...simd(13), ...bytes);
  }

  add(other: VecLike): Vec {
    return operate(228, this, other);
  }
  sub(other: VecLike): Vec {
    return operate(229, this, other);
  }
  mul(other: VecLike): Vec {
    return operate(230, this, other);
  }
  /** this · factor + term, rounded once where the engine can fuse them. */
  mulAdd(factor: VecLike, term: VecLike): Vec {
    return engine.fusesMultiplyAdd ? operate(261, this, factor, term) : this.mul(factor).add(term);
  }
  div(other: VecLike): Vec {
    return operate(231, this, other);
  }
  /** NaN if either is. */
  min(other: VecLike): Vec {
    return operate(232, this, other);
  }
  max(other: VecLike): Vec {
    return operate(233, this, other);
  }
  /** Single instructions, unlike `min` and `max`; with a NaN on either side they give `this`. */
  atMost(other: VecLike): Vec {
    return operate(234, this, other);
  }
  atLeast(other: VecLike): Vec {
    return operate(235, this, other);
  }
  abs(): Vec {
    return operate(224, this);
  }
  neg(): Vec {
    return operate(225, this);
  }
  sqrt(): Vec {
    return operate(227, this);
  }
  floor(): Vec {
    return operate(104, this);
  }
  round(): Vec {
    return operate(106, this);
  }

  // Comparisons give masks of all ones or all zeros.
  equals(other: VecLike): Vec {
    return operate(65, this, other);
  }
  below(other: VecLike): Vec {
    return operate(67, this, other);
  }
  above(other: VecLike): Vec {
    return operate(68, this, other);
  }
  and(mask: Vec): Vec {
    return operate(78, this, mask);
  }
  andNot(mask: Vec): Vec {
    return operate(79, this, mask);
  }
  choose(ifTrue: VecLike, ifFalse: VecLike): Vec {
    return operate(82, ifTrue, ifFalse, this);
  }

  toInt(): Vec {
    return operate(248, this);
  }
  intToFloat(): Vec {
    return operate(250, this);
  }
  intAdd(other: Vec): Vec {
    return operate(174, this, other);
  }
  intSub(other: Vec): Vec {
    return operate(177, this, other);
  }
  intMul(other: Vec): Vec {
    return operate(181, this, other);
  }
  intShiftLeft(bits: number): Vec {
    return result(...push(this), ...pushInt(bits), ...simd(171));
  }
  intShiftRight(bits: number): Vec {
    return result(...push(this), ...pushInt(bits), ...simd(172));
  }
  intLane(lane: number): Int {
    return new Int(compute(I32, ...push(this), ...simd(27), lane));
  }
}
