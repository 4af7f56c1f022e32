import * as tf from '@tensorflow/tfjs-core';

/** The mean of the members' results. Call it within `tf.tidy`. */
export function meanOf(each: readonly tf.Tensor[]): tf.Tensor {
  const sum = each.reduce((total, next) => tf.add(total, next));
  return each.length === 1 ? sum : tf.div(sum, each.length);
}

/** The mean over the networks. A lone network's logits come back untouched. */
export async function meanLogits<Network>(
  networks: readonly Network[],
  logitsOf: (network: Network, index: number) => Promise<Float32Array>,
): Promise<Float32Array> {
  const mean = await logitsOf(networks[0], 0);
  for (let member = 1; member < networks.length; member++) {
    const logits = await logitsOf(networks[member], member);
    for (let i = 0; i < mean.length; i++) mean[i] += (logits[i] - mean[i]) / (member + 1);
  }
  return mean;
}
