import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import type { ModelFile } from './model.js';

/** Refuses what has no metadata and weights, such as a model's path or bytes. */
export function checkModel(model: ModelFile, name = 'the model'): void {
  if (model?.metadata?.card && model.weights) return;
  throw wrongArgument(model, name, 'an object with metadata and weights', {
    path: 'read it with readModel or loadModel',
    array: "if it holds a file's bytes, use decodeModel",
  });
}

export function checkBytes(bytes: Uint8Array): void {
  if (ArrayBuffer.isView(bytes)) return;
  throw wrongArgument(bytes, "the file's bytes", 'a Uint8Array', { path: 'read the file first' });
}

/** Refuses the use of a network or optimiser whose tensors are gone. */
export function checkNotDisposed(tensors: readonly { readonly isDisposed: boolean }[], name: string): void {
  if (tensors[0]?.isDisposed) throw new TomokitError('bad-argument', `${name} has been disposed`);
}
