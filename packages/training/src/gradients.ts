/** Registers the gradients of tfjs's own operations, which tfjs-core alone lacks under Node. `train` calls it. */
export async function registerGradients(): Promise<void> {
  await import('@tensorflow/tfjs-layers');
}
