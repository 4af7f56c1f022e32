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
