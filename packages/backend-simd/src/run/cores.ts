/** The cores that this process may use, within a container's quota and a Slurm allocation. One in a browser. */
export function usableCores(): number {
  if (!globalThis.process?.getBuiltinModule) return 1;
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const quotaFile = '/sys/fs/cgroup/cpu.max';
  const [quota, period] = existsSync(quotaFile) ? readFileSync(quotaFile, 'utf8').split(' ').map(Number) : [];
  const limits = [
    process.getBuiltinModule('node:os').availableParallelism(),
    Math.ceil(quota / period),
    Number(process.env.SLURM_CPUS_PER_TASK),
  ];
  return Math.min(...limits.filter((limit) => limit >= 1));
}
