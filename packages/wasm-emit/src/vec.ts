import { Int, type IntLike, intOperand } from './int.js';
import { LANES, type Operand, type OperationName, compute, perform, vectorLanes } from './record.js';

/** The size of a lane. */
export const FLOAT_BYTES = 4;
/** The size of a WebAssembly vector. */
export const VECTOR_BYTES = LANES * FLOAT_BYTES;

/** A `Vec`, or a constant that is repeated in every lane. */
export type VecLike = Vec | number;

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);
const bitsOf = (value: number): number => ((float[0] = value), floatBits[0]);
const operandOf = (value: VecLike): Operand =>
  typeof value === 'number' ? { bits: [bitsOf(value)] } : value.local;

const make = (lanes: number, name: OperationName, operands: Operand[], offset = 0, index = 0): Vec =>
  new Vec(compute(lanes, name, operands, offset, index), lanes);
const operate = (name: OperationName, first: Vec, ...others: VecLike[]): Vec =>
  make(first.lanes, name, [first.local, ...others.map(operandOf)]);

/** Float32 lanes in the emitted code: four in WebAssembly. The methods named `int…` treat them as int32. */
export class Vec {
  constructor(
    readonly local: number,
    readonly lanes = LANES,
  ) {}

  /** A fresh copy, which `set` can change. */
  static of(value: VecLike): Vec {
    return make(typeof value === 'number' ? vectorLanes() : value.lanes, 'copy', [operandOf(value)]);
  }

  static ofLanes(values: readonly number[]): Vec {
    return make(vectorLanes(), 'copy', [{ bits: values.map(bitsOf) }]);
  }

  static ofBits(bits: number): Vec {
    return make(vectorLanes(), 'copy', [{ bits: [bits | 0] }]);
  }

  static ofInt(value: Int): Vec {
    return make(vectorLanes(), 'vec.ofInt', [value.local]).intToFloat();
  }

  /** Loads a whole vector, so leave room after an array's last value. */
  static load(address: IntLike, offset = 0): Vec {
    return make(vectorLanes(), 'vec.load', [intOperand(address)], offset);
  }

  static loadSplat(address: Int, offset = 0): Vec {
    return make(vectorLanes(), 'vec.loadSplat', [address.local], offset);
  }

  /**
   * Loads each of the first `count` lanes from its own address; the other lanes repeat one of them. If
   * `addresses` is a function, each address is computed just before its load, which saves registers.
   */
  static gather(
    addresses: readonly Int[] | ((lane: number) => Int),
    offset = 0,
    count = typeof addresses === 'function' ? vectorLanes() : addresses.length,
  ): Vec {
    const addressOf = (lane: number): number =>
      (typeof addresses === 'function' ? addresses(lane) : addresses[lane]).local;
    const lanes = vectorLanes();
    let whole: Vec | undefined;
    for (let first = 0; first < count; first += LANES) {
      const splat = make(first ? LANES : lanes, 'vec.loadSplat', [addressOf(first)], offset);
      let quarter = splat;
      for (let lane = first + 1; lane < Math.min(count, first + LANES); lane++)
        quarter = make(LANES, 'vec.loadLane', [addressOf(lane), quarter.local], offset, lane - first);
      if (lanes === LANES) return quarter;
      whole = make(lanes, 'vec.withQuarter', [(whole ?? splat).local, quarter.local], 0, first / LANES);
    }
    return whole!;
  }

  /** Writes the first `lanes` lanes, `stride` bytes apart. */
  store(address: Int, offset = 0, lanes = this.lanes, stride = FLOAT_BYTES): void {
    lanes = Math.min(lanes, this.lanes);
    // Only the widest vectors have a quick masked store.
    if (stride === FLOAT_BYTES && (lanes % LANES === 0 || this.lanes > 2 * LANES))
      return perform('vec.store', [address.local, this.local], offset, lanes);
    for (let first = 0; first < lanes; first += LANES) {
      const { local } = first ? make(LANES, 'vec.quarter', [this.local], 0, first / LANES) : this;
      const count = Math.min(LANES, lanes - first);
      if (stride === FLOAT_BYTES && count === LANES)
        perform('vec.store', [address.local, local], offset + first * stride, LANES);
      else {
        for (let lane = 0; lane < count; lane++)
          perform('vec.storeLane', [address.local, local], offset + (first + lane) * stride, lane);
      }
    }
  }

  set(value: VecLike): void {
    perform('copy', [operandOf(value)], 0, 0, this.local);
  }

  /** One of the first four lanes, in every lane of a new vector. */
  spread(lane: number): Vec {
    return make(vectorLanes(), 'vec.spread', [this.local], 0, lane);
  }

  add(other: VecLike): Vec {
    return operate('vec.add', this, other);
  }
  sub(other: VecLike): Vec {
    return operate('vec.sub', this, other);
  }
  mul(other: VecLike): Vec {
    return operate('vec.mul', this, other);
  }
  /** this · factor + term, rounded once where the target can fuse them. */
  mulAdd(factor: VecLike, term: VecLike): Vec {
    return operate('vec.mulAdd', this, factor, term);
  }
  div(other: VecLike): Vec {
    return operate('vec.div', this, other);
  }
  /** The minimum in each lane: NaN if either operand is NaN. */
  min(other: VecLike): Vec {
    return operate('vec.min', this, other);
  }
  max(other: VecLike): Vec {
    return operate('vec.max', this, other);
  }
  /** `atMost` and `atLeast` are a faster `min` and `max`, which give `this` if either operand is NaN. */
  atMost(other: VecLike): Vec {
    return operate('vec.atMost', this, other);
  }
  atLeast(other: VecLike): Vec {
    return operate('vec.atLeast', this, other);
  }
  abs(): Vec {
    return operate('vec.abs', this);
  }
  neg(): Vec {
    return operate('vec.neg', this);
  }
  sqrt(): Vec {
    return operate('vec.sqrt', this);
  }
  floor(): Vec {
    return operate('vec.floor', this);
  }
  round(): Vec {
    return operate('vec.round', this);
  }

  // Comparisons give masks of all ones or all zeros.
  equals(other: VecLike): Vec {
    return operate('vec.equals', this, other);
  }
  below(other: VecLike): Vec {
    return operate('vec.below', this, other);
  }
  above(other: VecLike): Vec {
    return operate('vec.above', this, other);
  }
  and(mask: Vec): Vec {
    return operate('vec.and', this, mask);
  }
  andNot(mask: Vec): Vec {
    return operate('vec.andNot', this, mask);
  }
  choose(ifTrue: VecLike, ifFalse: VecLike): Vec {
    return make(this.lanes, 'vec.choose', [ifTrue, ifFalse, this].map(operandOf));
  }

  toInt(): Vec {
    return operate('vec.toInt', this);
  }
  intToFloat(): Vec {
    return operate('vec.intToFloat', this);
  }
  intAdd(other: Vec): Vec {
    return operate('vec.intAdd', this, other);
  }
  intSub(other: Vec): Vec {
    return operate('vec.intSub', this, other);
  }
  intMul(other: Vec): Vec {
    return operate('vec.intMul', this, other);
  }
  intShiftLeft(bits: number): Vec {
    return make(this.lanes, 'vec.intShiftLeft', [this.local], 0, bits & 31);
  }
  intShiftRight(bits: number): Vec {
    return make(this.lanes, 'vec.intShiftRight', [this.local], 0, bits & 31);
  }
  intLane(lane: number): Int {
    return new Int(compute(0, 'vec.intLane', [this.local], 0, lane));
  }
}
