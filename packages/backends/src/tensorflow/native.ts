import * as tf from '@tensorflow/tfjs-core';

interface Attribute {
  readonly name: string;
  readonly type: number;
  readonly value: unknown;
}

/** What we use of tfjs-node's backend, whose own types come only with the addon. */
export interface NativeBackend extends tf.KernelBackend {
  /** Packages that start threads of their own keep to this number too. */
  threads?: number;
  readonly isUsingGpuDevice: boolean;
  readonly tensorMap: tf.DataStorage<{ shape: number[] }>;
  executeSingleOutput: (name: string, attributes: Attribute[], inputs: tf.TensorInfo[]) => tf.Tensor;
  executeMultipleOutputs: (
    name: string,
    attributes: Attribute[],
    inputs: tf.TensorInfo[],
    outputs: number,
  ) => tf.Tensor[];
}

/**
 * Reshapes inputs that come from another backend, where a tensor and its reshapes share their data.
 * TensorFlow stores one shape with the data, so it would silently compute with the wrong shape.
 */
export function acceptForeignTensors(backend: NativeBackend): void {
  const execute = backend.executeMultipleOutputs.bind(backend);
  backend.executeMultipleOutputs = (name, attributes, inputs, outputs) => {
    const made: tf.Tensor[] = [];
    const shaped = inputs.map((input) => {
      if (!input.dataId || tf.util.arraysEqual(backend.tensorMap.get(input.dataId).shape, input.shape))
        return input;
      const shape = tf.tensor1d(input.shape, 'int32');
      const [reshaped] = execute('Reshape', [], [input, shape], 1);
      made.push(shape, reshaped);
      return reshaped;
    });
    try {
      return execute(name, attributes, shaped, outputs);
    } finally {
      tf.dispose(made);
    }
  };
  backend.executeSingleOutput = (...operation) => backend.executeMultipleOutputs(...operation, 1)[0];

  // tfjs-node's gather reads its indices directly. The `tensorMap` lookup first moves them to this backend.
  const read = backend.readSync.bind(backend);
  backend.readSync = (dataId) => backend.tensorMap.get(dataId) && read(dataId);
}
