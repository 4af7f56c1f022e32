// Makes the machine seem to lack every x86 target but the one that TOMOKIT_KERNELS names.
import { vi } from 'vitest';

vi.mock('../../packages/x86-emit/src/processor.ts', async (original) => {
  const processor = await original();
  const supportedSets = (ask) =>
    processor.supportedSets(ask).filter((set) => set === process.env.TOMOKIT_KERNELS);
  return { ...processor, supportedSets };
});
