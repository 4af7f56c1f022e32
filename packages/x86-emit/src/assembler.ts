// The x86-64 encodings that the programs need: Intel's Software Developer's Manual, volume 2, chapter 2.

export const [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

/** base + index + offset. Without a base, the offset is from the start of the code. */
export interface Memory {
  readonly base?: number;
  readonly index?: number;
  readonly offset: number;
}
/** A number is a register. */
export type Place = number | Memory;

const [NONE, P66, PF3] = [0, 1, 2];
const [M0F, M0F38, M0F3A] = [1, 2, 3];

/** Prefix, opcode map and opcode. VEX and EVEX share them, where both have the instruction. */
export const vectorForms = {
  vmovups: [NONE, M0F, 0x10],
  vmovupsStore: [NONE, M0F, 0x11],
  vsqrtps: [NONE, M0F, 0x51],
  vandps: [NONE, M0F, 0x54],
  vandnps: [NONE, M0F, 0x55],
  vorps: [NONE, M0F, 0x56],
  vxorps: [NONE, M0F, 0x57],
  vaddps: [NONE, M0F, 0x58],
  vmulps: [NONE, M0F, 0x59],
  vcvtdq2ps: [NONE, M0F, 0x5b],
  vcvttps2dq: [PF3, M0F, 0x5b],
  vsubps: [NONE, M0F, 0x5c],
  vminps: [NONE, M0F, 0x5d],
  vdivps: [NONE, M0F, 0x5e],
  vmaxps: [NONE, M0F, 0x5f],
  vmovd: [P66, M0F, 0x6e],
  /** The register field chooses: 6 is left, 4 is right. */
  vpshift: [P66, M0F, 0x72],
  kmovw: [NONE, M0F, 0x92],
  vcmpps: [NONE, M0F, 0xc2],
  vpsubd: [P66, M0F, 0xfa],
  vpaddd: [P66, M0F, 0xfe],
  vbroadcastss: [P66, M0F38, 0x18],
  vpmovm2d: [PF3, M0F38, 0x38],
  vpmovd2m: [PF3, M0F38, 0x39],
  vpmulld: [P66, M0F38, 0x40],
  vblendmps: [P66, M0F38, 0x65],
  vfmadd213ps: [P66, M0F38, 0xa8],
  vfmadd231ps: [P66, M0F38, 0xb8],
  vpermilps: [P66, M0F3A, 0x04],
  vroundps: [P66, M0F3A, 0x08],
  vextractps: [P66, M0F3A, 0x17],
  vinsertf128: [P66, M0F3A, 0x18],
  vextractf128: [P66, M0F3A, 0x19],
  vinsertps: [P66, M0F3A, 0x21],
  vblendvps: [P66, M0F3A, 0x4a],
} as const;
export type VectorForm = keyof typeof vectorForms;

/** The opcode, and the register field where that is a part of it. Those named `…Immediate` take an int32. */
export const generalForms = {
  mov: [[0x8b]],
  movStore: [[0x89]],
  movzxByte: [[0x0f, 0xb6]],
  lea: [[0x8d]],
  sub: [[0x2b]],
  sbb: [[0x1b]],
  and: [[0x23]],
  xor: [[0x33]],
  cmp: [[0x3b]],
  test: [[0x85]],
  imul: [[0x0f, 0xaf]],
  cmovne: [[0x0f, 0x45]],
  setb: [[0x0f, 0x92], 0],
  sete: [[0x0f, 0x94], 0],
  mul: [[0xf7], 4],
  div: [[0xf7], 6],
  prefetcht1: [[0x0f, 0x18], 2],
  movImmediate: [[0xc7], 0],
  imulImmediate: [[0x69]],
  andImmediate: [[0x81], 4],
  subImmediate: [[0x81], 5],
  cmpImmediate: [[0x81], 7],
} as const satisfies Record<string, readonly [readonly number[], number?]>;
export type GeneralForm = keyof typeof generalForms;

export const conditions = { below: 2, notBelow: 3, zero: 4, notZero: 5 } as const;
export const plainForms = {
  ret: [0xc3],
  vzeroupper: [0xc5, 0xf8, 0x77],
  cpuid: [0x0f, 0xa2],
  xgetbv: [0x0f, 0x01, 0xd0],
};

const bit = (register: number | undefined, which: number): number => ((register ?? 0) >> which) & 1;

export class Assembler {
  readonly bytes: number[] = [];

  /** With `evex`, vector instructions take AVX-512's encoding, which has 32 registers and masks. */
  constructor(readonly evex = false) {}

  int32(value: number): void {
    this.bytes.push(value & 255, (value >> 8) & 255, (value >> 16) & 255, value >>> 24);
  }

  plain(form: keyof typeof plainForms): void {
    this.bytes.push(...plainForms[form]);
  }

  stack(form: 'push' | 'pop', register: number): void {
    if (register > 7) this.bytes.push(0x41);
    this.bytes.push((form === 'push' ? 0x50 : 0x58) | (register & 7));
  }

  movToRax(value: bigint): void {
    this.bytes.push(0x48, 0xb8);
    for (const shift of [0n, 32n]) this.int32(Number(BigInt.asIntN(32, value >> shift)));
  }

  /** Emits a conditional jump, and returns the offset of its end, which `aim` needs to set its target. */
  jump(condition: keyof typeof conditions): number {
    return this.bytes.push(0x0f, 0x80 | conditions[condition], 0, 0, 0, 0);
  }

  aim(jumpEnd: number, target = this.bytes.length): void {
    for (let i = 0; i < 4; i++) this.bytes[jumpEnd - 4 + i] = ((target - jumpEnd) >> (8 * i)) & 255;
  }

  /** Emits an integer instruction: 64-bit if `wide`, else 32-bit, which clears the register's upper half. */
  general(form: GeneralForm, register: number, place: Place, immediate?: number, wide = false): void {
    const [opcode, field = register] = generalForms[form] as readonly [readonly number[], number?];
    const [base, index] = typeof place === 'number' ? [place] : [place.base, place.index];
    const rex = (+wide << 3) | (bit(field, 3) << 2) | (bit(index, 3) << 1) | bit(base, 3);
    if (rex) this.bytes.push(0x40 | rex);
    this.bytes.push(...opcode);
    this.address(field, place, immediate === undefined ? 0 : 4);
    if (immediate !== undefined) this.int32(immediate);
  }

  /** `source` is the first source, or 0 where there is none. `mask` is a mask register, or 0. */
  vector(
    form: VectorForm,
    lanes: number,
    register: number,
    source: number,
    place: Place,
    immediate?: number,
    mask = 0,
  ): void {
    const [prefix, map, opcode] = vectorForms[form];
    const [b, x] =
      typeof place === 'number' ? [bit(place, 3), bit(place, 4)] : [bit(place.base, 3), bit(place.index, 3)];
    const extensions = (~((bit(register, 3) << 2) | (x << 1) | b) & 7) << 5;
    const [length, sourceField] = [lanes >> 3, (~source & 15) << 3];
    if (this.evex && form !== 'kmovw') {
      this.bytes.push(
        0x62,
        extensions | ((1 - bit(register, 4)) << 4) | map,
        sourceField | 4 | prefix,
        (length << 5) | ((1 - bit(source, 4)) << 3) | mask,
        opcode,
      );
    } else this.bytes.push(0xc4, extensions | map, sourceField | (length << 2) | prefix, opcode);
    this.address(register, place, immediate === undefined ? 0 : 1);
    if (immediate !== undefined) this.bytes.push(immediate);
  }

  /** Offsets always take 32 bits: EVEX scales shorter ones by each instruction's own rule. */
  private address(register: number, place: Place, bytesAfter: number): void {
    const field = (register & 7) << 3;
    if (typeof place === 'number') return void this.bytes.push(0xc0 | field | (place & 7));
    const { base, index = RSP, offset } = place;
    if (base === undefined) return this.int32(offset - this.bytes.push(field | RBP) - 4 - bytesAfter);
    const hasOffset = offset !== 0 || (base & 7) === RBP;
    this.bytes.push((hasOffset ? 0x80 : 0) | field | RSP, ((index & 7) << 3) | (base & 7));
    if (hasOffset) this.int32(offset);
  }
}
