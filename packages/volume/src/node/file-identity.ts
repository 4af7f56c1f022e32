import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';

/** Equal for two paths of one file, through links and whatever letter case the file system ignores. */
export function fileIdentity(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    // Some network drives on Windows give every file the number 0.
    return ino === 0n ? realpathSync.native(path) : `${dev}:${ino}`;
  } catch {
    return resolve(path);
  }
}
