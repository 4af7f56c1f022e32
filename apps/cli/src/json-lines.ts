import { truncateSync, writeFileSync } from 'node:fs';

/** Gives a function that adds a line of JSON to a file, which its first call replaces. No line is left half written. */
export async function startLog(path: string): Promise<(record: object) => void> {
  const { fileSystemError } = await import('@tomokit/volume-io/node');
  let length = 0;
  return (record) => {
    const line = Buffer.from(`${JSON.stringify(record)}\n`);
    try {
      writeFileSync(path, line, { flag: length === 0 ? 'w' : 'a' });
      length += line.length;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall === 'write') truncateSync(path, length);
      throw fileSystemError('write', path, error);
    }
  };
}
