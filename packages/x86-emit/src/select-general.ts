// Instruction selection for int32 steps. RAX and RDX are reserved as scratch registers.
import { type Assembler, type Memory, RAX, RDX } from './assembler.js';
import { MEMORY, frame, inFrame } from './frame.js';
import type { Step } from './lower.js';

export const addressOf = (register: number, { offset }: Step): Memory => ({
  base: MEMORY,
  index: register,
  offset,
});

export function compare(code: Assembler, { immediate }: Step, [a, b]: number[]): void {
  if (immediate === undefined) code.general('cmp', a, b);
  else code.general('cmpImmediate', 0, a, immediate);
}

function divide(code: Assembler, { immediate }: Step, [a, b]: number[]): number {
  if (immediate === undefined) {
    code.general('mov', RAX, a);
    code.general('xor', RDX, RDX);
    code.general('div', 0, b);
    return RAX;
  }
  // The upper half of a product with ⌈2⁶⁴ / divisor⌉ is exact for 32 bits (Lemire, Kaser and Kurz, 2019).
  code.movToRax((2n ** 64n - 1n) / BigInt(immediate >>> 0) + 1n);
  code.general('mul', 0, a, undefined, true);
  return RDX;
}

/** Emits a step whose result goes to the register `to`, and whose operands are in the registers `from`. */
export function selectGeneral(code: Assembler, step: Step, to: number, from: number[]): void {
  const { name, immediate, index } = step;
  const [a, b, c] = from;
  const move = (target: number, source: number): void =>
    void (target === source || code.general('mov', target, source));
  /** x86 overwrites the first operand, which must not destroy the second before it is read. */
  const inPlace = (form: 'sub' | 'and' | 'imul'): void => {
    const target = to === b ? RAX : to;
    move(target, a);
    if (immediate === undefined) code.general(form, target, b);
    else code.general(`${form}Immediate`, target, target, immediate);
    move(to, target);
  };
  switch (name) {
    case 'parameter':
      return code.general('mov', to, inFrame(frame.parameters + 4 * index));
    case 'unstash':
      return code.general('mov', to, inFrame(frame.stash + 4 * index));
    case 'copy':
      return immediate === undefined ? move(to, a) : code.general('movImmediate', 0, to, immediate);
    case 'int.load':
      return code.general('mov', to, addressOf(a, step));
    case 'int.prefetch':
      return code.general('prefetcht1', 0, addressOf(a, step));
    case 'int.add':
      return code.general('lea', to, { base: a, index: b, offset: immediate ?? 0 });
    case 'int.sub':
      return inPlace('sub');
    case 'int.and':
      return inPlace('and');
    case 'int.mul':
      return immediate === undefined ? inPlace('imul') : code.general('imulImmediate', to, a, immediate);
    case 'int.div':
      return move(to, divide(code, step, from));
    case 'int.within':
      compare(code, step, from);
      return code.general('sbb', to, to);
    case 'int.below':
    case 'int.equals':
      compare(code, step, from);
      code.general(name === 'int.below' ? 'setb' : 'sete', 0, RAX);
      return code.general('movzxByte', to, RAX);
    case 'int.choose':
      move(RAX, b);
      code.general('test', c, c);
      code.general('cmovne', RAX, a);
      return move(to, RAX);
  }
  throw new Error(`x86 has no form of ${name}`);
}
