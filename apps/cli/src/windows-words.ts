import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { TomokitError } from '@tomokit/volume';

const wildcards: Record<string, string> = { '*': '.*', '?': '.' };

/** The paths that fit `*` and `?`, in any letter case. As in a POSIX shell, a wildcard fits no leading dot. */
function pathsLike(pattern: string): string[] {
  if (!/[*?]/.test(pattern) || dirname(pattern) === pattern) return existsSync(pattern) ? [pattern] : [];
  const source = basename(pattern).replace(/[$()*+.?[\\\]^{|}]/g, (sign) => wildcards[sign] ?? `\\${sign}`);
  const like = new RegExp(`^(?!\\.)${source}$`, 'iu');
  return pathsLike(dirname(pattern))
    .filter((folder) => statSync(folder).isDirectory())
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => like.test(name))
        .sort()
        .map((name) => join(folder, name)),
    );
}

/** What the user meant by the words that cmd.exe or PowerShell passed on. Neither expands wildcards. */
export function windowsWords(words: readonly string[]): string[] {
  // Tab completion ends a folder with a backslash, which escapes the quote after it. The next words then join it.
  if (words.some((word) => /"( |$)/.test(word)))
    throw new TomokitError('bad-argument', 'a quoted folder ends with a backslash: leave that out');
  return words.flatMap((word) => {
    const found = /[*?]/.test(word) ? pathsLike(word) : [];
    return found.length > 0 ? found : word;
  });
}
