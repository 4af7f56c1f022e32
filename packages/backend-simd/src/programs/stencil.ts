import type * as tf from '@tensorflow/tfjs-core';
import { type Neighbours, type StencilArgs, countResults } from '@tomokit/ops3d/kernels';
import { FLOAT_BYTES, Int, Vec, loop, range, vectorLanes } from '@tomokit/wasm-emit';
import { onVectors } from './on-vectors.js';
import { emptyTensor } from '../run/backend.js';
import { defineProgram, identify } from '../run/program.js';
import { part } from './split.js';

interface Plan {
  readonly stencil: { readonly run: StencilArgs['stencil'] };
  readonly width: number;
  readonly rim: number;
  readonly parameters: number;
}

type Args = {
  inputs: readonly tf.Tensor[];
  parameters: Float32Array;
  output: tf.Tensor;
  /** The inputs' depth and height. */
  lengths: number[];
  rows: number;
  taskRows: number;
};

const TASK_VOXELS = 2 ** 13;

const clamp = (index: Int, length: Int | number): Int =>
  index.add(index.equals(-1)).min(Int.of(length).sub(1));

const program = defineProgram<Plan, Args>(({ stencil, width, rim, parameters }, { task, args }) => {
  const [depth, height] = args.lengths;
  const [kept, step] = [width - 2 * rim, vectorLanes()];
  const rows = part(task, args.taskRows, args.rows);
  loop(rows.length, (index) => {
    const row = rows.first.add(index);
    const [sample, z, y] = row.unravel(depth.sub(2 * rim), height.sub(2 * rim));
    const rowOffsets = range(3).map((dz) => {
      const plane = clamp(z.add(rim + dz - 1), depth).step(sample, depth);
      return range(3).map((dy) =>
        clamp(y.add(rim + dy - 1), height)
          .step(plane, height)
          .mul(width * FLOAT_BYTES),
      );
    });

    const evaluate = (x: Int, lanes: number, read: (line: Int, dx: number) => Vec): void => {
      const readers = args.inputs.map(
        (input): Neighbours<Vec> =>
          (dx, dy, dz) =>
            read(input.add(rowOffsets[dz + 1][dy + 1]), dx),
      );
      const values = range(parameters).map((i) => Vec.loadSplat(args.parameters, i * FLOAT_BYTES));
      const results = stencil.run(onVectors, readers, values);
      const voxelBytes = results.length * FLOAT_BYTES;
      const target = args.output.step(x.step(row, kept), voxelBytes);
      results.forEach((result, i) => result.store(target, i * FLOAT_BYTES, lanes, voxelBytes));
    };
    const load = (line: Int, x: Int, dx: number): Vec =>
      Vec.load(line.step(x, FLOAT_BYTES).sub(FLOAT_BYTES), (rim + dx + 1) * FLOAT_BYTES);
    const inside = (x: Int, lanes = step): void => evaluate(x, lanes, (line, dx) => load(line, x, dx));
    const atFace = (x: number, lanes: number): void => {
      const place = Vec.ofLanes(range(step).map((lane) => x + lane));
      const [isFirst, isLast] = [0, width - 1].map((face) => place.equals(face));
      evaluate(Int.of(x), lanes, (line, dx) => {
        const value = load(line, Int.of(x), dx);
        return dx ? (dx < 0 ? isFirst : isLast).choose(load(line, Int.of(x), 0), value) : value;
      });
    };

    // Without a rim, the first and last vectors reach beyond the row.
    const first = rim ? 0 : Math.min(step, width);
    const last = Math.max(first, (rim ? kept : width - 1) & -step);
    if (first > 0) atFace(0, first);
    loop(last - first, (x) => inside(x.add(first)), step);
    if (last < kept && rim) inside(Int.of(last), kept - last);
    else if (last < kept) atFace(last, kept - last);
  });
});

export function runStencil({ stencil, inputs, parameters = [], rim = 0 }: StencilArgs): tf.Tensor {
  const [batch, depth, height, width] = inputs[0].shape;
  const kept = [depth, height, width].map((length) => length - 2 * rim);
  const results = countResults((idle) =>
    stencil(
      idle,
      inputs.map(() => () => 0),
      [...parameters],
    ),
  );
  const output = emptyTensor([batch, ...kept, results]);
  const [rows, taskRows] = [batch * kept[0] * kept[1], Math.ceil(TASK_VOXELS / kept[2])];
  program(
    { stencil: identify(stencil), width, rim, parameters: parameters.length },
    Math.ceil(rows / taskRows),
    {
      inputs,
      parameters: Float32Array.from(parameters),
      output,
      lengths: [depth, height],
      rows,
      taskRows,
    },
  );
  return output;
}
