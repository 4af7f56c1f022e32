export { type InstructionSet, type MachineCode, encodeX86, instructionSets } from './encode.js';
export type { Convention } from './frame.js';
export { type Mapped, loadX86Targets } from './targets.js';
