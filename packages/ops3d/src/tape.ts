// The only file that touches tfjs's tape. `tf.customGrad` would compute every input's gradient, wanted or
// not, and `tf.grads` frees nothing until it ends.
import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { checkList, wrongArgument } from '@tomokit/volume/internal';
import type { Kernel } from './kernels/kernel.js';
import { checkShape, checkTensor } from './shapes.js';

type TapeNode = ReturnType<typeof tf.engine>['state']['activeTape'][number];

interface Differentiable<Value extends tf.Tensor> {
  readonly value: Value;
  /** The tensors that `backward` needs. It must use the copies passed to it, as these may be disposed. */
  readonly saved?: readonly tf.Tensor[];
  /** For each input in order, a function that gives its gradient. */
  readonly backward: (dy: tf.Tensor, saved: tf.Tensor[]) => (() => tf.Tensor)[];
}

export function isRecording(): boolean {
  const { state } = tf.engine();
  return state.gradientDepth > 0 && state.kernelDepth === 0;
}

/** Runs a kernel's portable version while gradients are recorded, as the fused one has no gradient. */
export function fusedUnlessRecording<Args, Result extends tf.Tensor>(
  kernel: Kernel<Args, Result>,
  args: Args,
): Result {
  return isRecording() ? tf.tidy(() => kernel.portable(args)) : kernel(args);
}

/** Runs `work` without recording it for gradients. */
export function untaped<Result extends tf.TensorContainer>(work: () => Result): Result {
  const { state } = tf.engine();
  state.kernelDepth++;
  try {
    return tf.tidy(work);
  } finally {
    state.kernelDepth--;
  }
}

/** Runs `forward` and records it on the tape as one operation on `inputs`. Undefined inputs are skipped. */
export function withGradient<Value extends tf.Tensor>(
  name: string,
  inputs: readonly (tf.Tensor | undefined)[],
  forward: () => Differentiable<Value>,
): Value {
  const { state } = tf.engine();
  const recording = isRecording();
  const present = Object.entries(inputs).filter((entry): entry is [string, tf.Tensor] => !!entry[1]);
  for (const [, { dtype }] of present) {
    if (dtype !== 'float32')
      throw new TomokitError('bad-argument', `${name} takes float32 tensors, not ${dtype}`);
  }
  return untaped(() => {
    const { value, saved = [], backward } = forward();
    if (!recording) return value;
    const copies = saved.map((tensor) => tf.keep(tf.clone(tensor)));
    state.activeTape.push({
      id: state.nextTapeNodeId++,
      kernelName: name,
      inputs: Object.fromEntries(present),
      outputs: [value],
      saved: copies,
      gradient: (dys) => Object.fromEntries(backward(dys[0], copies).entries()),
    });
    return value;
  });
}

/** The ids of `sources` and of every tensor computed from them. */
function descendants(tape: readonly TapeNode[], sources: readonly tf.Tensor[]): Set<number> {
  const ids = new Set(sources.map(({ id }) => id));
  for (const { inputs, outputs } of tape) {
    if (Object.values(inputs).some((input) => ids.has(input?.id))) outputs.forEach(({ id }) => ids.add(id));
  }
  return ids;
}

function gradientsOf(node: TapeNode, dys: tf.Tensor[]): Record<string, () => tf.Tensor> | undefined {
  const { kernelName, inputs } = node;
  if (dys[0]?.size !== 1 || ![tf.Sum, tf.Mean].includes(kernelName)) return node.gradient?.(dys);
  // tfjs's own would first fill an array of ones as large as the input, in JavaScript.
  const share = tf.reshape(kernelName === tf.Mean ? tf.div(dys[0], inputs.x.size) : dys[0], []);
  return { x: () => tf.broadcastTo(share, inputs.x.shape) };
}

function backpropagate(
  tape: readonly TapeNode[],
  value: tf.Tensor,
  sources: readonly tf.Tensor[],
): tf.Tensor[] {
  const wanted = descendants(tape, sources);
  const sums = new Map<number, tf.Tensor>([[value.id, tf.ones(value.shape)]]);
  for (const node of tape.toReversed()) {
    const dys = node.outputs.map(({ id }) => sums.get(id));
    const inputs = Object.entries(node.inputs).filter(([, input]) => wanted.has(input?.id));
    if (inputs.length > 0 && dys.some(Boolean)) {
      const shares = tf.tidy(() => {
        const gradients = gradientsOf(node, dys as tf.Tensor[]);
        return inputs.map(([key, { shape }]) => {
          if (!gradients?.[key]) {
            const remedy = tf.getGradient(tf.Add)
              ? ''
              : ": import @tensorflow/tfjs-layers, which adds tfjs's own";
            throw new TomokitError('unsupported', `${node.kernelName} has no gradient${remedy}`);
          }
          // A gradient may be `dy` itself, which is disposed below.
          const share = tf.tidy(() => tf.clone(gradients[key]()));
          checkShape(`the gradient of ${node.kernelName}`, share, shape);
          return share;
        });
      });
      inputs.forEach(([, { id }], i) => {
        const earlier = sums.get(id);
        sums.set(id, earlier ? tf.add(earlier, shares[i]) : shares[i]);
        if (earlier) tf.dispose([earlier, shares[i]]);
      });
    }
    tf.dispose(node.saved);
    for (const { id } of node.outputs)
      if (!sources.some((source) => source.id === id)) sums.get(id)?.dispose();
  }
  return sources.map((source) => sums.get(source.id) ?? tf.zerosLike(source));
}

/**
 * The value of `loss()` and its gradient for each of `sources`, zero for one that it doesn't use.
 * Unlike `tf.grads`, it frees each activation and gradient as soon as it has served. You dispose the results.
 */
export function valueAndGradients(
  loss: () => tf.Tensor,
  sources: readonly tf.Tensor[],
): { value: tf.Scalar; gradients: tf.Tensor[] } {
  if (typeof loss !== 'function') throw wrongArgument(loss, 'the loss', 'a function that computes it');
  checkList(sources, 'the sources');
  for (const source of sources) checkTensor('each source', source);
  const { state } = tf.engine();
  if (state.gradientDepth > 0) throw new TomokitError('unsupported', 'gradients cannot be nested');
  const tape: TapeNode[] = [];
  return tf.tidy(() => {
    state.activeTape = tape;
    state.gradientDepth++;
    try {
      const value = tf.tidy(loss);
      checkTensor('the loss', value);
      if (value.size !== 1) throw new TomokitError('bad-argument', `a loss is one number, not ${value.size}`);
      return { value: value as tf.Scalar, gradients: untaped(() => backpropagate(tape, value, sources)) };
    } finally {
      state.gradientDepth--;
      state.activeTape = [];
      for (const node of tape) tf.dispose(node.saved);
    }
  });
}
