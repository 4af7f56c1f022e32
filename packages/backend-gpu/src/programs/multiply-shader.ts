// The matrix product behind every dense layer and convolution. A group walks the depth in slabs: it fetches the
// next into registers while it multiplies the present one out of workgroup memory.
import { type Shader, unrolled } from '../run/program.js';
import type { Block } from '../tuning.js';
import { relu } from './expression.js';
import { finishFunction } from './finish.js';

export const SLAB_DEPTH = 16;

export interface MultiplyPlan {
  readonly block: Block;
  /** The left matrix is stored as [depth, rows]. */
  readonly transposed?: boolean;
  /** The left matrix is a volume read as im2col: a row per output voxel, a column per tap and channel. */
  readonly window?: { readonly inVectors: boolean };
  readonly reluInput?: boolean;
  readonly relu?: boolean;
}

function windowReader({ inVectors }: NonNullable<MultiplyPlan['window']>): string {
  const byLane = (lane: number) => `
    let at${lane} = windowAt(row, column + ${lane});
    if (at${lane} >= 0 && column + ${lane} < args.leftColumns) { value[${lane}] = left[at${lane}]; }`;
  const asVector = 'let at = windowAt(row, column); if (at >= 0) { value = read_left(at, 4); }';
  return `
    fn windowAt(row: i32, column: i32) -> i32 {
      var volume = row;
      var tap = column;
      let channel = digit(&tap, args.channels);
      var place = digits(&volume, args.counts) * args.strides + digits(&tap, args.taps) * args.dilations;
      place -= args.padBefore;
      let voxel = voxelAt(volume, place, args.size);
      return select(voxel * args.channels + channel, -1, voxel < 0);
    }
    fn stored(batch: i32, row: i32, column: i32) -> vec4f {
      var value = vec4f();
      ${inVectors ? asVector : unrolled(4, byLane)}
      return value;
    }`;
}

const matrixReader = `
  fn stored(batch: i32, row: i32, column: i32) -> vec4f {
    return read_left((batch * args.leftRows + row) * args.leftColumns + column, args.leftColumns - column);
  }`;

/** A slab in workgroup memory, nested so that a thread's reads have constant offsets. */
function slab(name: string, sides: number[], vectorsARow: number, threads: number, corner: string[]) {
  const [outer, middle, inner] = sides;
  const size = outer * middle * inner;
  const eachShare = (code: (share: string) => string): string =>
    unrolled(
      Math.ceil(size / threads),
      (i) => `{
        let at = threadId + ${i * threads};
        if (${(i + 1) * threads <= size || `at < ${size}`}) { ${code(`${name}Next[${i}]`)} }
      }`,
    );
  return {
    declaration: `var<workgroup> ${name}Slab: array<array<array<vec4f, ${inner}>, ${middle}>, ${outer}>;`,
    registers: `var ${name}Next: array<vec4f, ${Math.ceil(size / threads)}>;`,
    fetch: eachShare(
      (share) =>
        `${share} = ${name}At(batch, ${corner[0]} + i32(at / ${vectorsARow}), ${corner[1]} + 4 * i32(at % ${vectorsARow}));`,
    ),
    put: eachShare(
      (share) => `${name}Slab[at / ${middle * inner}][at / ${inner} % ${middle}][at % ${inner}] = ${share};`,
    ),
  };
}

export function multiplyShader(plan: MultiplyPlan, isBound: (name: string) => boolean): Shader {
  const {
    block: { rows, columns, down, across },
    transposed,
  } = plan;
  const [threads, vectors] = [down * across, columns / 4];
  const left = transposed
    ? slab('left', [SLAB_DEPTH, rows / 4, down], (rows * down) / 4, threads, ['next', 'top'])
    : slab('left', [rows, down, SLAB_DEPTH / 4], SLAB_DEPTH / 4, threads, ['top', 'next']);
  const right = slab('right', [SLAB_DEPTH, vectors, across], vectors * across, threads, ['next', 'side']);
  const eachSum = (code: (sum: string, i: number, j: number) => string): string =>
    unrolled(rows, (i) => unrolled(vectors, (j) => code(`sum${i}_${j}`, i, j)));
  const rowOf = (i: number): string =>
    transposed ? `4 * (${(i >> 2) * down} + i32(ty)) + ${i & 3}` : `${i * down} + i32(ty)`;

  const layer = (k: number): string => `{
    ${transposed ? unrolled(rows / 4, (i) => `let a${i} = leftSlab[4 * quad + ${k}][${i}][ty];`) : ''}
    ${unrolled(vectors, (j) => `let b${j} = rightSlab[4 * quad + ${k}][${j}][tx];`)}
    ${eachSum((sum, i, j) => `${sum} = fma(vec4f(${transposed ? `a${i >> 2}[${i & 3}]` : `a${i}[${k}]`}), b${j}, ${sum});`)}
  }`;

  return {
    threads,
    declarations: `
      ${left.declaration}
      ${right.declaration}
      ${plan.window ? windowReader(plan.window) : matrixReader}
      fn leftAt(batch: i32, row: i32, column: i32) -> vec4f {
        var value = vec4f();
        if (row < args.leftRows && column < args.leftColumns) { value = stored(batch, row, column); }
        return ${plan.reluInput ? relu('value') : 'value'};
      }
      fn rightAt(batch: i32, row: i32, column: i32) -> vec4f {
        var value = vec4f();
        if (row < args.depth && column < args.columns) {
          value = read_right((batch * args.depth + row) * args.rightColumns + column, args.columns - column);
        }
        return value;
      }
      ${finishFunction(isBound, plan.relu)}
      fn put(matrix: i32, row: i32, column: i32, value: vec4f) {
        if (row < args.rows && column < args.columns) {
          finish((matrix * args.rows + row) * args.columns + column, column, args.columns - column, value);
        }
      }`,
    body: `
      let tx = threadId % ${across};
      let ty = threadId / ${across};
      var matrix = group;
      let side = digit(&matrix, args.blocksAcross) * ${4 * vectors * across};
      let top = digit(&matrix, args.blocksDown) * ${rows * down};
      var share = matrix;
      let batch = digit(&share, args.batches);
      let first = share * args.shareDepth;
      let end = min(first + args.shareDepth, args.depth);
      ${eachSum((sum) => `var ${sum} = vec4f();`)}
      ${left.registers}
      ${right.registers}
      for (var next = first; ; next += ${SLAB_DEPTH}) {
        if (next < end) { ${left.fetch} ${right.fetch} }
        if (next > first) {
          for (var quad = 0u; quad < ${SLAB_DEPTH / 4}u; quad++) {
            ${transposed ? '' : unrolled(rows, (i) => `let a${i} = leftSlab[${i}][ty][quad];`)}
            ${unrolled(4, layer)}
          }
        }
        if (next >= end) { break; }
        workgroupBarrier();
        ${left.put} ${right.put}
        workgroupBarrier();
      }
      ${eachSum((sum, i, j) => `put(matrix, top + ${rowOf(i)}, side + 4 * (${j * across} + i32(tx)), ${sum});`)}`,
  };
}
