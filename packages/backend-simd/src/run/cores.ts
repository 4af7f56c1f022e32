import { hasThreads } from '@tomokit/wasm-emit';

/** The files that hold a CPU quota and its period: for cgroup v2, then v1. */
function quotaFiles(memberships: string): string[][] {
  return memberships.split('\n').flatMap((line) => {
    const [, controllers, path] = line.split(':');
    if (controllers !== '' && !controllers?.split(',').includes('cpu')) return [];
    // A limit on any ancestor binds too. In a container, the root is the container's own group.
    return path.split('/').map((_, depth, parts) => {
      const folder = `/sys/fs/cgroup/${controllers}${parts.slice(0, depth + 1).join('/')}`;
      return (controllers ? ['cpu.cfs_quota_us', 'cpu.cfs_period_us'] : ['cpu.max']).map(
        (name) => `${folder}/${name}`,
      );
    });
  });
}

/** The whole cores that the process's cgroups allow. `read` gives a file's text, or nothing if it is absent. */
export function cgroupCores(read: (file: string) => string): number {
  const limits = quotaFiles(read('/proc/self/cgroup')).map((files) => {
    const [quota, period] = files.map(read).join(' ').split(/\s+/).map(Number);
    return Math.ceil(quota / period);
  });
  return Math.min(...limits.filter((limit) => limit >= 1));
}

/** The cores that this process may use, within a container's quota and a Slurm allocation. */
export function usableCores(): number {
  if (!globalThis.process?.getBuiltinModule) return hasThreads() ? navigator.hardwareConcurrency : 1;
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const limits = [
    process.getBuiltinModule('node:os').availableParallelism(),
    cgroupCores((file) => (existsSync(file) ? readFileSync(file, 'utf8') : '')),
    Number(process.env.SLURM_CPUS_PER_TASK),
  ];
  return Math.min(...limits.filter((limit) => limit >= 1));
}
