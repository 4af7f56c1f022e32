import type * as tf from '@tensorflow/tfjs-core';
import { type Neighbours, type Stencil, type StencilArgs, countResults } from '@tomokit/ops3d/kernels';
import { emptyTensor } from '../run/backend.js';
import { identityOf } from '../run/identity.js';
import { ITEM_THREADS, defineProgram, groupsFor, range } from '../run/program.js';
import { type Expression, evaluate, leaf, onExpressions, valueTypes } from './expression.js';

interface Plan {
  readonly stencil: Stencil;
  readonly identity: number;
  readonly inputs: number;
  readonly parameters: number;
}

const neighboursOf =
  (input: number): Neighbours<Expression> =>
  (x, y, z) =>
    leaf(
      `input${input}[voxelAt(volume, clamp(place + vec3i(${z}, ${y}, ${x}), vec3i(), args.size - 1), args.size)]`,
    );

const program = defineProgram<Plan>('stencil', ({ stencil, inputs, parameters }) => {
  const given = range(parameters).map((i) => leaf(`args.parameter${i}`));
  const results = stencil(onExpressions, range(inputs).map(neighboursOf), given);
  return {
    threads: ITEM_THREADS,
    declarations: valueTypes(1),
    body: `
      if (item >= args.items) { return; }
      var volume = item;
      let place = digits(&volume, args.size - 2 * args.rim) + args.rim;
      ${evaluate(results, (value, i) => `y[${results.length} * item + ${i}] = ${value};`)}`,
  };
});

export function runStencil({ stencil, inputs, parameters = [], rim = 0 }: StencilArgs): tf.Tensor {
  const [batch, ...size] = inputs[0].shape;
  const results = countResults((idle) =>
    stencil(
      idle,
      inputs.map(() => () => 0),
      [...parameters],
    ),
  );
  const y = emptyTensor([batch, ...size.map((length) => length - 2 * rim), results]);
  const items = y.size / results;
  program(
    { stencil, identity: identityOf(stencil), inputs: inputs.length, parameters: parameters.length },
    {
      groups: groupsFor(items),
      reads: Object.fromEntries(inputs.map((tensor, i) => [`input${i}`, { tensor, type: 'f32' }])),
      writes: { y: { tensor: y, type: 'f32' } },
      ints: { items, size, rim },
      floats: Object.fromEntries(parameters.map((value, i) => [`parameter${i}`, value])),
    },
  );
  return y;
}
