import * as tf from '@tensorflow/tfjs-core';
import type { MixArgs } from '@tomokit/ops3d/kernels';
import { emptyTensor } from '../run/backend.js';
import { ITEM_THREADS, defineProgram, groupsFor, vectorsIn } from '../run/program.js';
import { isNan, valueTypes } from './expression.js';

const program = defineProgram<MixArgs['reduction']>('mix', (reduction) => ({
  threads: ITEM_THREADS,
  declarations: valueTypes(4),
  body: `
    if (item >= args.items) { return; }
    var outer = item;
    let column = 4 * digit(&outer, (args.inner + 3) >> 2);
    let count = args.inner - column;
    let row = digit(&outer, args.rows);
    let first = starts[row];
    let end = starts[row + 1];
    var total = vec4f();
    for (var entry = first; entry < end; entry++) {
      let value = read_x((outer * args.length + columns[entry]) * args.inner + column, count);
      total = ${reduction === 'sum' ? 'total + weights[entry] * value' : `select(total, value, (value > total) | ${isNan('value')} | vec4(entry == first))`};
    }
    write_y((outer * args.rows + row) * args.inner + column, count, total);`,
}));

export function mixRows({ x, matrix, reduction }: MixArgs): tf.Tensor {
  const [outer, length, inner] = x.shape as number[];
  const rows = matrix.starts.length - 1;
  const y = emptyTensor([outer, rows, inner]);
  const items = outer * rows * vectorsIn(inner);
  const [starts, columns] = [matrix.starts, matrix.columns].map((indices) => tf.tensor1d(indices, 'int32'));
  const weights =
    reduction === 'sum' ? ({ tensor: tf.tensor1d(matrix.weights), type: 'f32' } as const) : undefined;
  program(reduction, {
    groups: groupsFor(items),
    reads: { x, starts, columns, weights },
    writes: { y },
    ints: { items, rows, length, inner },
  });
  return y;
}
