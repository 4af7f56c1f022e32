import { readFileSync } from 'node:fs';

/**
 * A running process's peak resident memory, or 0 without Linux's /proc. The portable `maxRSS` would not do:
 * a child inherits its parent's.
 */
export function peakMiBOf(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}
