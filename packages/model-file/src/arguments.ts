import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';

export function checkBytes(bytes: Uint8Array): void {
  if (ArrayBuffer.isView(bytes)) return;
  throw wrongArgument(bytes, "the file's bytes", 'a Uint8Array', { path: 'read the file first' });
}

/** Refuses the use of a network or optimiser whose tensors are gone. */
export function checkNotDisposed(tensors: readonly { readonly isDisposed: boolean }[], name: string): void {
  if (tensors[0]?.isDisposed) throw new TomokitError('bad-argument', `${name} has been disposed`);
}
