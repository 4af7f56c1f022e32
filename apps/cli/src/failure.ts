import { debuglog } from 'node:util';
import { isTomokitError } from '@tomokit/volume';

/** The message of an error that the input or the machine caused. Any other error is a fault of tomokit. */
export function explain(error: unknown): string | undefined {
  const isSystemError = error instanceof Error && 'syscall' in error;
  return isTomokitError(error) || isSystemError ? error.message : undefined;
}

/** One message for any error, which happened while `file` was worked on. */
export function describeFailure(error: unknown, file?: string): string {
  debuglog('tomokit')('%o', error);
  const cause =
    error instanceof RangeError && /allocat/i.test(error.message)
      ? 'there is not enough memory: ask for more, or crop the scan'
      : `${String(error)} (a fault of tomokit; NODE_DEBUG=tomokit shows where)`;
  return explain(error) ?? (file === undefined ? cause : `${file}: ${cause}`);
}

/** A folder that holds DICOM files, such as a data set, may be named after a patient. */
export async function withoutDicomFolder(error: unknown): Promise<unknown> {
  if (!isTomokitError(error) || error.file === undefined) return error;
  const { isDicomFolder } = await import('@tomokit/volume-io/node');
  const { renamed } = await import('@tomokit/volume-io/node/internal');
  return (await isDicomFolder(error.file)) ? renamed(error, 'the folder with DICOM files') : error;
}
