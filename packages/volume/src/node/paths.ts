import { fileURLToPath } from 'node:url';
import { TomokitError } from '../errors.js';
import { wrongArgument } from '../internal.js';

/** A file's or folder's path, or its `file:` URL. */
export type Path = string | URL;

export function toPath(path: Path, name = 'the path'): string {
  if (typeof path !== 'string' && !(path instanceof URL))
    throw wrongArgument(path, name, 'a string or a file URL');
  if (typeof path === 'string' && !/^(file|https?):\/\//i.test(path)) return path;
  try {
    return fileURLToPath(path);
  } catch {
    throw new TomokitError(
      'bad-argument',
      `${name} is a URL, but not that of a local file; download it first`,
    );
  }
}
