import { getSystemErrorMap } from 'node:util';
import { TomokitError, isTomokitError } from '../errors.js';

const reasons: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied, or another program has it open',
  EBUSY: 'another program has it open',
  EISDIR: 'it is a folder, not a file',
  ENOTDIR: 'a part of its path is a file, not a folder',
  EEXIST: 'a part of its path is a file, not a folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the file system is read-only',
};

/** Puts an error of `node:fs` into plain words, with the file's name. */
export function fileSystemError(action: 'read' | 'write', file: string, cause: unknown): TomokitError {
  if (isTomokitError(cause)) return cause;
  const { code = '', errno = 0, message } = cause as NodeJS.ErrnoException;
  const reason = reasons[code] ?? getSystemErrorMap().get(errno)?.[1] ?? message;
  return new TomokitError('file-system', `cannot ${action} it: ${reason}`, { file, cause });
}
