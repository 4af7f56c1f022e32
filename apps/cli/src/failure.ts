import { isTomokitError } from '@tomokit/volume';

/** The message of an error that the input or the machine caused. Any other error is a fault of tomokit. */
export function explain(error: unknown): string | undefined {
  const isSystemError = error instanceof Error && 'syscall' in error;
  return isTomokitError(error) || isSystemError ? error.message : undefined;
}
