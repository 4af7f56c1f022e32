/** The least of the machine's memory, a container's limit and a Slurm job's. A browser has no known limit. */
export function availableMemoryBytes(): number {
  if (!globalThis.process?.getBuiltinModule) return Infinity;
  const { SLURM_MEM_PER_NODE, SLURM_MEM_PER_CPU, SLURM_CPUS_ON_NODE } = process.env;
  const limits = [
    process.getBuiltinModule('node:os').totalmem(),
    process.constrainedMemory(),
    Number(SLURM_MEM_PER_NODE) * 2 ** 20,
    Number(SLURM_MEM_PER_CPU) * Number(SLURM_CPUS_ON_NODE) * 2 ** 20,
  ];
  return Math.min(...limits.filter((limit) => limit > 0));
}
