import { join, sep } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import fastGlob from 'fast-glob';

/** Glob expansion of `*` and `?`, ignoring case. As in a POSIX shell, `*` does not match a leading dot. */
function expandWildcards(path: string): string[] {
  const slashed = path.replaceAll(sep, '/');
  // A drive or a network share is no part of a pattern.
  const folder = path.slice(0, slashed.lastIndexOf('/', slashed.search(/[*?]/)) + 1);
  // Only * and ? are special. In a folder's name, fast-glob misreads a bare ? and an escaped brace.
  const pattern = slashed
    .slice(folder.length)
    .replace(/[!()+@[\]]/g, '\\$&')
    .replace(/[{}]/g, '[$&]')
    .replaceAll('?', '[^/]');
  return fastGlob
    .globSync(pattern, {
      cwd: folder || '.',
      braceExpansion: false,
      caseSensitiveMatch: false,
      globstar: false,
      onlyFiles: false,
      suppressErrors: true,
    })
    .sort()
    .map((found) => join(folder, found));
}

/** Expands the wildcards in the arguments, which neither cmd.exe nor PowerShell does. */
export function windowsArguments(given: readonly string[]): string[] {
  // Tab completion ends a folder with a backslash. That escapes the closing quote, and so joins the following
  // arguments to the path.
  if (given.some((argument) => /"( |$)/.test(argument)))
    throw new TomokitError('bad-argument', 'a quoted folder ends with a backslash: leave that out');
  return given.flatMap((argument) => {
    const found = /[*?]/.test(argument) ? expandWildcards(argument) : [];
    return found.length > 0 ? found : argument;
  });
}
