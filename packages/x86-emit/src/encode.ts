import type { Program } from '@tomokit/wasm-emit';
import { allocate, findLives, lowestOf, shareSlots } from './allocate.js';
import { Assembler, type Memory, RAX, RDX, RSP } from './assembler.js';
import { type Convention, MEMORY, MOST_PARAMETERS, frame, inFrame, inFunction } from './frame.js';
import { type Step, lower } from './lower.js';
import { compare, selectGeneral } from './select-general.js';
import { selectVector } from './select-vector.js';
import { simplify } from './simplify.js';

/** Each instruction set's lanes and vector registers. `avx2` includes FMA, and `avx512` is F, DQ and VL. */
export const instructionSets = {
  avx2: { lanes: 8, registers: 16 },
  avx512: { lanes: 16, registers: 32 },
} as const;
/** One of `instructionSets`. */
export type InstructionSet = keyof typeof instructionSets;

/** Position-independent code: constants, then a function of (memory's address, …parameters). */
export interface MachineCode {
  readonly bytes: Uint8Array;
  /** Where the function starts. */
  readonly entry: number;
}

const GENERAL_REGISTERS = 0xffff & ~((1 << RAX) | (1 << RDX) | (1 << RSP) | (1 << MEMORY));

/** Emits the step if it is control flow, and returns whether it was. `open` holds unclosed ifs and loops. */
function branch(code: Assembler, step: Step, from: number[], open: number[]): boolean {
  const { name } = step;
  if (name === 'ifBelow' || name === 'whileBelow') compare(code, step, from);
  else if (name === 'if' || name === 'while') code.general('test', from[0], from[0]);

  if (name === 'repeat') open.push(code.bytes.length);
  else if (name === 'end') code.aim(open.pop()!);
  else if (name === 'if' || name === 'ifBelow') open.push(code.jump(name === 'if' ? 'zero' : 'notBelow'));
  else if (name === 'while' || name === 'whileBelow')
    code.aim(code.jump(name === 'while' ? 'notZero' : 'below'), open.pop());
  else return false;
  return true;
}

/** Compiles a recorded program to x86-64. Its vectors must be no wider than the instruction set's. */
export function encodeX86(program: Program, set: InstructionSet, convention: Convention): MachineCode {
  const { lanes, registers } = instructionSets[set];
  if (program[0].parameters > MOST_PARAMETERS)
    throw new RangeError(`machine code takes up to ${MOST_PARAMETERS} parameters`);
  if (program.some(({ widths }) => widths.some((width) => width > lanes)))
    throw new RangeError(`${set} has only ${lanes} lanes`);
  const lowered = lower(program, lanes);
  const { widths, constants } = lowered;
  const steps = simplify(lowered);

  const lives = findLives(steps);
  const chosen = new Int8Array(widths.length).fill(-1);
  const kinds = [false, true].map((isVector) =>
    lives.filter(({ variable }) => widths[variable] > 0 === isVector),
  );
  const free = [GENERAL_REGISTERS, (2 ** registers - 1) | 0].map((all, kind) =>
    allocate(kinds[kind], all, 2 * steps.length, chosen),
  );
  const slots = new Map<number, number>();
  const homeless = kinds.map((kind) => kind.filter(({ variable }) => chosen[variable] < 0));
  const frameBytes = shareSlots(
    homeless[0],
    slots,
    shareSlots(homeless[1], slots, frame.slots, 4 * lanes),
    4,
  );

  const code = new Assembler(set === 'avx512');
  for (const bits of constants) for (let lane = 0; lane < lanes; lane++) code.int32(bits[lane % bits.length]);
  const constantAt = (index: number): Memory => ({ offset: 4 * lanes * index });
  // A spilled constant is read from the constant pool, not from the stack.
  const homes = new Map([...slots].map(([variable, offset]) => [variable, inFrame(offset)]));
  for (const [variable, index] of lowered.shared) homes.set(variable, constantAt(index));
  const move = (variable: number, register: number, isStore: boolean): void =>
    widths[variable]
      ? code.vector(isStore ? 'vmovupsStore' : 'vmovups', widths[variable], register, 0, homes.get(variable)!)
      : code.general(isStore ? 'movStore' : 'mov', register, homes.get(variable)!);
  const registerOf = (variable: number, position: number): number => {
    if (chosen[variable] >= 0) return chosen[variable];
    const unused = free[+(widths[variable] > 0)];
    const register = lowestOf(unused[position]);
    unused[position] &= ~(1 << register);
    if (position % 2 === 0) move(variable, register, false);
    return register;
  };

  const open: number[] = [];
  const emit = (step: Step, i: number): void => {
    const { name, result, operands, index } = step;
    if (lowered.shared.has(result) && chosen[result] < 0) return;
    const from: number[] = [];
    for (const operand of operands) from.push(from[operands.indexOf(operand)] ?? registerOf(operand, 2 * i));
    if (branch(code, step, from, open)) return;
    const to = result < 0 ? -1 : registerOf(result, 2 * i + 1);
    const width = widths[result < 0 ? operands.at(-1)! : result];
    if (name !== 'constant') (width ? selectVector : selectGeneral)(code, step, to, from, width);
    else if (constants[index].some(Boolean)) code.vector('vmovups', width, to, 0, constantAt(index));
    else code.vector('vxorps', 4, to, to, to);
    if (result >= 0 && chosen[result] < 0) move(result, to, true);
  };
  const entry = code.bytes.length;
  inFunction(code, convention, frameBytes, () => steps.forEach(emit));
  return { bytes: Uint8Array.from(code.bytes), entry };
}
