import { Assembler, RAX, RBX, RCX, RDX } from './assembler.js';
import type { InstructionSet } from './encode.js';
import { type Convention, MEMORY, frame, inFrame, inFunction } from './frame.js';

/** A function that runs an instruction with its parameters in EAX and ECX, and stores EAX, EBX, ECX and EDX. */
export function encodeQuery(instruction: 'cpuid' | 'xgetbv', convention: Convention): Uint8Array {
  const code = new Assembler();
  inFunction(code, convention, undefined, () => {
    [RAX, RCX].forEach((register, i) => code.general('mov', register, inFrame(frame.parameters + 4 * i)));
    code.plain(instruction);
    [RAX, RBX, RCX, RDX].forEach((register, i) =>
      code.general('movStore', register, { base: MEMORY, offset: 4 * i }),
    );
  });
  return Uint8Array.from(code.bytes);
}

const has = (word: number, ...bits: number[]): boolean => bits.every((bit) => (word >> bit) & 1);

/** What both the processor and the system support, widest first. */
export function supportedSets(
  ask: (instruction: 'cpuid' | 'xgetbv', leaf: number) => Int32Array,
): InstructionSet[] {
  const [FMA, OSXSAVE, AVX] = [12, 27, 28];
  if (ask('cpuid', 0)[0] < 7 || !has(ask('cpuid', 1)[2], FMA, OSXSAVE, AVX)) return [];
  const [AVX2, F, DQ, VL] = [5, 16, 17, 31];
  // The system says which registers it saves when it switches threads.
  const [features, saved] = [ask('cpuid', 7)[1], ask('xgetbv', 0)[0]];
  if (!has(features, AVX2) || !has(saved, 1, 2)) return [];
  return has(features, F, DQ, VL) && has(saved, 5, 6, 7) ? ['avx512', 'avx2'] : ['avx2'];
}
