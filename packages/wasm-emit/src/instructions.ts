// Recorded operations as WebAssembly instructions. The engine's optimiser turns locals into registers.
import { type FunctionCode, I32, V128, signed, unsigned } from './binary.js';
import { LANES, type Operand, type Operation, type OperationName, type Routine } from './record.js';

const simd = (opcode: number): number[] => [0xfd, ...unsigned(opcode)];
const access = (opcode: number, offset: number): number[] => [...simd(opcode), 2, ...unsigned(offset)];
const [END, NO_RESULT] = [0x0b, 0x40];

/** What follows an operation's operands. */
const instructions: Partial<Record<OperationName, number[] | ((operation: Operation) => number[])>> = {
  copy: [],
  if: [0x04, NO_RESULT],
  end: [END],
  repeat: [0x03, NO_RESULT],
  while: [0x0d, 0, END],
  call: ({ index }) => [0x10, ...unsigned(index)],

  'int.load': ({ offset }) => [0x28, 2, ...unsigned(offset)],
  // WebAssembly has none, so the address is dropped.
  'int.prefetch': [0x1a],
  'int.add': [0x6a],
  'int.sub': [0x6b],
  'int.mul': [0x6c],
  'int.div': [0x6e],
  'int.rem': [0x70],
  'int.and': [0x71],
  'int.equals': [0x46],
  'int.below': [0x49],
  'int.within': [0x49, 0x41, ...signed(-1), 0x6c],
  'int.choose': [0x1b],

  'vec.load': ({ offset }) => access(0, offset),
  'vec.loadSplat': ({ offset }) => access(9, offset),
  'vec.loadLane': ({ offset, index }) => [...access(86, offset), index],
  'vec.store': ({ offset }) => access(11, offset),
  'vec.storeLane': ({ offset, index }) => [...access(90, offset), index],
  'vec.ofInt': simd(17),
  'vec.intLane': ({ index }) => [...simd(27), index],
  'vec.spread': ({ operands, index }) => [
    ...push(operands[0]),
    ...simd(13),
    ...Array.from({ length: 16 }, (_, i) => 4 * index + (i % 4)),
  ],

  'vec.add': simd(228),
  'vec.sub': simd(229),
  'vec.mul': simd(230),
  'vec.div': simd(231),
  'vec.mulAdd': simd(261),
  'vec.min': simd(232),
  'vec.max': simd(233),
  'vec.atMost': simd(234),
  'vec.atLeast': simd(235),
  'vec.abs': simd(224),
  'vec.neg': simd(225),
  'vec.sqrt': simd(227),
  'vec.floor': simd(104),
  'vec.round': simd(106),
  'vec.equals': simd(65),
  'vec.below': simd(67),
  'vec.above': simd(68),
  'vec.and': simd(78),
  'vec.andNot': simd(79),
  'vec.choose': simd(82),
  'vec.toInt': simd(248),
  'vec.intToFloat': simd(250),
  'vec.intAdd': simd(174),
  'vec.intSub': simd(177),
  'vec.intMul': simd(181),
  'vec.intShiftLeft': ({ index }) => [0x41, ...signed(index), ...simd(171)],
  'vec.intShiftRight': ({ index }) => [0x41, ...signed(index), ...simd(172)],
};

function push(operand: Operand): number[] {
  if (typeof operand === 'number') return [0x20, ...unsigned(operand)];
  if ('int' in operand) return [0x41, ...signed(operand.int)];
  const lanes = Int32Array.from({ length: LANES }, (_, i) => operand.bits[i % operand.bits.length]);
  return [...simd(12), ...new Uint8Array(lanes.buffer)];
}

export function encodeRoutine({ parameters, widths, operations }: Routine, fuses: boolean): FunctionCode {
  const code: number[] = [];
  for (const operation of operations) {
    const { name, operands, result } = operation;
    if (name === 'vec.mulAdd' && !fuses) {
      code.push(...push(operands[0]), ...push(operands[1]), ...simd(230), ...push(operands[2]), ...simd(228));
    } else {
      for (const operand of operands) code.push(...push(operand));
      const instruction = instructions[name]!;
      code.push(...(typeof instruction === 'function' ? instruction(operation) : instruction));
    }
    if (result >= 0) code.push(0x21, ...unsigned(result));
  }
  return { parameters, localTypes: widths.slice(parameters).map((lanes) => (lanes ? V128 : I32)), code };
}
