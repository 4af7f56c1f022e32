// A function's entry and exit, under either calling convention.
import { type Assembler, type Memory, R8, R9, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP } from './assembler.js';

/** Windows has its own; Linux, macOS and the BSDs follow System V. */
export type Convention = 'systemV' | 'windows';

const conventions = {
  systemV: { parameters: [RDI, RSI, RDX, RCX], kept: [RBX, RBP, 12, 13, 14, 15], keptVectors: [] },
  windows: {
    parameters: [RCX, RDX, R8, R9],
    kept: [RBX, RBP, RSI, RDI, 12, 13, 14, 15],
    keptVectors: [6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
  },
};

/** The most int32 parameters after the memory's address. */
export const MOST_PARAMETERS = 3;
/** R15, which holds the memory's base address. All other addresses are unsigned 32-bit offsets from it. */
export const MEMORY = 15;

export const inFrame = (offset: number): Memory => ({ base: RSP, offset });
/** Offsets in the frame. `stash` is where a vector is put to read its lanes. */
export const frame = { callerStack: 0, parameters: 8, keptVectors: 32, stash: 192, slots: 256 };

const PAGE_BYTES = 4096;
/** Well within the smallest stack that a call gets. */
const MOST_FRAME_BYTES = 2 ** 16;

/** Wraps `body` as a function of (memory's address, …parameters). AVX needs `vectorFrameBytes`. */
export function inFunction(
  code: Assembler,
  convention: Convention,
  vectorFrameBytes: number | undefined,
  body: () => void,
): void {
  const frameBytes = vectorFrameBytes ?? frame.slots;
  if (frameBytes > MOST_FRAME_BYTES) throw new RangeError('the program keeps too many values at once');
  const { parameters, kept, keptVectors } = conventions[convention];
  const eachKeptVector = (form: 'vmovups' | 'vmovupsStore'): void =>
    keptVectors.forEach((register, i) =>
      code.vector(form, 4, register, 0, inFrame(frame.keptVectors + 16 * i)),
    );

  for (const register of kept) code.stack('push', register);
  // Windows grows a stack only a page at a time.
  for (let depth = PAGE_BYTES; depth < frameBytes + 64; depth += PAGE_BYTES)
    code.general('mov', RAX, inFrame(-depth));
  code.general('mov', RAX, RSP, undefined, true);
  code.general('subImmediate', 0, RSP, frameBytes, true);
  code.general('andImmediate', 0, RSP, -64, true);
  code.general('movStore', RAX, inFrame(frame.callerStack), undefined, true);
  code.general('mov', MEMORY, parameters[0], undefined, true);
  parameters
    .slice(1)
    .forEach((register, i) => code.general('movStore', register, inFrame(frame.parameters + 4 * i)));
  if (vectorFrameBytes) eachKeptVector('vmovupsStore');
  body();
  if (vectorFrameBytes) {
    eachKeptVector('vmovups');
    code.plain('vzeroupper');
  }
  code.general('mov', RSP, inFrame(frame.callerStack), undefined, true);
  for (const register of kept.toReversed()) code.stack('pop', register);
  code.plain('ret');
}
