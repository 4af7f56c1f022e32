import type { Weights } from '@tomokit/model-file';
import { checkWeights } from '@tomokit/model-file/internal';
import type { SconetConfig } from './config.js';
import { listParameters } from './parameters.js';

/** The authors' decoder allocates a layer for the query's coordinates and never calls it. */
const unusedLayer = 'decoder.fc_p.';

/** From [out, in, taps] to [taps, in, out]. */
function reverseAxes(data: Float32Array, outputs: number, inputs: number): Float32Array {
  const taps = data.length / (outputs * inputs);
  const reversed = new Float32Array(data.length);
  for (let output = 0, i = 0; output < outputs; output++)
    for (let input = 0; input < inputs; input++)
      for (let tap = 0; tap < taps; tap++) reversed[(tap * inputs + input) * outputs + output] = data[i++];
  return reversed;
}

/** Renames and transposes the state dict of the authors' PyTorch model, after checking its names and shapes. */
export function sconetWeightsFromPytorch(stateDict: Weights, config: SconetConfig): Weights {
  const parameters = listParameters(config);
  checkWeights(
    Object.fromEntries(Object.entries(stateDict).filter(([name]) => !name.startsWith(unusedLayer))),
    Object.fromEntries(parameters.map(({ torchName, torchShape }) => [torchName, torchShape])),
  );
  return Object.fromEntries(
    parameters.map(({ name, shape, torchName, torchShape: [outputs, inputs = 1] }) => [
      name,
      { shape, data: reverseAxes(stateDict[torchName].data, outputs, inputs) },
    ]),
  );
}
