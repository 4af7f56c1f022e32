// Attention within a window, for one head at a time. Each SIMD lane holds a query, so the softmax needs no
// sum across lanes, and only one vector of queries has its scores in memory at a time.
import * as tf from '@tensorflow/tfjs-core';
import { type AttentionArgs, type AttentionGradientArgs, apartScore } from '@tomokit/ops3d/kernels';
import {
  FLOAT_BYTES,
  Int,
  LANES,
  Vec,
  call,
  log,
  loop,
  range,
  roundUp,
  vectorLanes,
  withLanes,
} from '@tomokit/wasm-emit';
import { emptyTensor } from '../run/backend.js';
import { defineProgram } from '../run/program.js';
import { clear } from './multiply.js';
import { evenParts, part } from './split.js';

interface Plan {
  readonly tokens: number;
  readonly heads: number;
  readonly depth: number;
}

/** The addresses of one window's and head's operands. */
type Head = { qkv: Int; bias: Int; groups?: Int };

/** Rows of scratch, and of the bias's gradient, are whole vectors on any target. */
const paddedTokens = ({ tokens }: Plan): number => roundUp(tokens, 16);
/** Bytes from a token's query to its key, and from that to its value. It is also a row of the output. */
const partBytes = ({ heads, depth }: Plan): number => heads * depth * FLOAT_BYTES;

const SERIES = range(7).map((n) => range(n).reduce((term, k) => (term * Math.LN2) / (k + 1), 1));

/** eˣ for x up to about 0. It gives 0 below −40, since subnormal numbers are slow. */
function decay(x: Vec): Vec {
  const power = x.mul(Math.LOG2E);
  const whole = power.round();
  const rest = power.sub(whole);
  const near = SERIES.slice(0, -1).reduceRight((sum, term) => sum.mulAdd(rest, term), Vec.of(SERIES.at(-1)!));
  return near.intAdd(whole.toInt().intShiftLeft(23)).and(x.above(-40));
}

/** Emits `body` for each vector of queries. Only the first `count` lanes hold queries. */
function eachVector({ tokens }: Plan, body: (first: Int, count: number) => void): void {
  const [lanes, rest] = [vectorLanes(), tokens % vectorLanes()];
  loop(tokens - rest, (first) => body(first, lanes), lanes);
  if (rest) body(Int.of(tokens - rest), rest);
}

/** A vector for each of `depth` columns, from `count` rows. */
const columnsOf = ({ depth }: Plan, rows: Int, rowBytes: number, count: number): Vec[] =>
  range(depth).map((d) => Vec.gather((lane) => rows.add(lane * rowBytes), d * FLOAT_BYTES, count));

const dot = (columns: readonly Vec[], row: Int, offset: number, start: Vec): Vec =>
  columns.reduce((sum, column, d) => column.mulAdd(Vec.loadSplat(row, offset + d * FLOAT_BYTES), sum), start);

/** The scores of a vector of scaled queries for one key. */
function scoresOf(
  plan: Plan,
  { qkv, bias, groups }: Head,
  queries: readonly Vec[],
  first: Int,
  key: Int,
): Vec {
  const learnt = Vec.load(bias.step(key.mul(plan.tokens).add(first), FLOAT_BYTES));
  const scores = dot(queries, qkv.step(key, 3 * partBytes(plan)), partBytes(plan), learnt);
  if (!groups) return scores;
  const isAlike = Vec.load(groups.step(first, FLOAT_BYTES)).equals(
    Vec.loadSplat(groups.step(key, FLOAT_BYTES)),
  );
  return scores.add(Vec.of(apartScore).andNot(isAlike));
}

/** Emits the softmax over keys: `use` gets each term, exp(score − `largest`), and `total` is their sum. */
function overKeys(
  plan: Plan,
  head: Head & { scores: Int },
  [first, count]: [Int, number],
  use?: (term: Vec, key: Int) => void,
): { queries: Vec[]; largest: Vec; total: Vec } {
  const rowBytes = 3 * partBytes(plan);
  const queries = columnsOf(plan, head.qkv.step(first, rowBytes), rowBytes, count).map((q) =>
    q.mul(plan.depth ** -0.5),
  );
  const [largest, total] = [Vec.of(-Infinity), Vec.of(0)];
  const slot = (key: Int) => head.scores.step(key, vectorLanes() * FLOAT_BYTES);
  loop(plan.tokens, (key) => {
    const scores = scoresOf(plan, head, queries, first, key);
    scores.store(slot(key));
    largest.set(scores.atLeast(largest));
  });
  loop(plan.tokens, (key) => {
    const term = decay(Vec.load(slot(key)).sub(largest));
    total.set(total.add(term));
    use?.(term, key);
  });
  return { queries, largest, total };
}

function headOf(plan: Plan, { qkv, bias, groups }: Head, window: Int, head: Int): Head {
  return {
    qkv: rowsOf(plan, qkv, window, head, 3),
    bias: bias.step(head, plan.tokens ** 2 * FLOAT_BYTES),
    groups: groups?.step(window, plan.tokens * FLOAT_BYTES),
  };
}

const rowsOf = (plan: Plan, rows: Int, window: Int, head: Int, parts = 1): Int =>
  rows.step(window, parts * plan.tokens * partBytes(plan)).step(head, plan.depth * FLOAT_BYTES);

const scoreBytes = ({ tokens }: Plan): number => tokens * vectorLanes() * FLOAT_BYTES;
/** `call` leaves out what is undefined, though its type does not say so. */
type Given<Names extends string> = Head & Record<Names, Int>;

const forward = defineProgram<Plan & { windows: number }, AttentionArgs & { y: tf.Tensor }>(
  (plan, { task, args, scratch }) => {
    const [head, window] = task.unravel(plan.windows);
    const [y, rowBytes] = [rowsOf(plan, args.y, window, head), partBytes(plan)];
    const own = { ...headOf(plan, args, window, head), y, scores: scratch(scoreBytes(plan)) };
    eachVector(plan, (first, count) =>
      call({ ...own, first }, (given) => {
        const sums = range(plan.depth).map(() => Vec.of(0));
        const { total } = overKeys(plan, given, [given.first, count], (term, key) => {
          const row = given.qkv.step(key, 3 * rowBytes);
          sums.forEach((sum, d) =>
            sum.set(term.mulAdd(Vec.loadSplat(row, 2 * rowBytes + d * FLOAT_BYTES), sum)),
          );
        });
        const rows = given.y.step(given.first, rowBytes);
        sums.forEach((sum, d) => sum.div(total).store(rows, d * FLOAT_BYTES, count, rowBytes));
      }),
    );
  },
);

/** Stores the sum of a vector's lanes. `spare` is scratch memory for one vector. */
function storeSum(vector: Vec, spare: Int, address: Int, offset: number): void {
  vector.store(spare);
  withLanes(LANES, () => {
    const quarters = range(vector.lanes / LANES).map((i) => Vec.load(spare, i * LANES * FLOAT_BYTES));
    const folded = quarters.reduce((sum, quarter) => sum.add(quarter));
    range(LANES)
      .map((lane) => folded.spread(lane))
      .reduce((sum, lane) => sum.add(lane))
      .store(address, offset, 1);
  });
}

/** Emits one window's and head's gradients. `table` has rows of scratch, with a value for each query. */
function windowGradients(plan: Plan, given: Given<'y' | 'dy' | 'dqkv' | 'dbias' | 'scores' | 'table'>): void {
  const [{ tokens, depth }, rowBytes, lineBytes] = [plan, partBytes(plan), paddedTokens(plan) * FLOAT_BYTES];
  const lines = (start: number) => range(depth).map((d) => (start + d) * lineBytes);
  const [ofQuery, ofDy, ofDq] = [0, depth, 2 * depth].map(lines);
  const [logTotal, expected, weights, slopes] = range(4).map((i) => (3 * depth + i) * lineBytes);

  eachVector(plan, (first, count) =>
    call({ ...given, first }, (own) => {
      const at = own.table.step(own.first, FLOAT_BYTES);
      const { queries, largest, total } = overKeys(plan, own, [own.first, count]);
      largest.add(log(total)).store(at, logTotal);
      queries.forEach((q, d) => (q.store(at, ofQuery[d]), Vec.of(0).store(at, ofDq[d])));
      const [dy, y] = [own.dy, own.y].map((rows) =>
        columnsOf(plan, rows.step(own.first, rowBytes), rowBytes, count),
      );
      dy.forEach((slope, d) => slope.store(at, ofDy[d]));
      dy.reduce((sum, slope, d) => slope.mulAdd(y[d], sum), Vec.of(0)).store(at, expected);
    }),
  );
  loop(tokens, (key) =>
    call({ ...given, key }, (own) => {
      const [row, out] = [own.qkv, own.dqkv].map((rows) => rows.step(own.key, 3 * rowBytes));
      eachVector(plan, (first, count) => {
        const at = own.table.step(first, FLOAT_BYTES);
        const load = (offsets: number[]) => offsets.map((offset) => Vec.load(at, offset));
        let weight = decay(scoresOf(plan, own, load(ofQuery), first, own.key).sub(Vec.load(at, logTotal)));
        if (count < weight.lanes) weight = weight.and(Vec.ofLanes(range(weight.lanes)).below(count));
        const slope = weight.mul(dot(load(ofDy), row, 2 * rowBytes, Vec.load(at, expected).neg()));
        weight.store(at, weights);
        slope.store(at, slopes);
        const summed = own.dbias.step(own.key, lineBytes).step(first, FLOAT_BYTES);
        Vec.load(summed).add(slope).store(summed);
        ofDq.forEach((offset, d) =>
          slope
            .mulAdd(Vec.loadSplat(row, rowBytes + d * FLOAT_BYTES), Vec.load(at, offset))
            .store(at, offset),
        );
      });
      // The key's gradient, and then the value's.
      for (const [i, [factor, columns]] of (
        [
          [slopes, ofQuery],
          [weights, ofDy],
        ] as const
      ).entries()) {
        const sums = columns.map(() => Vec.of(0));
        eachVector(plan, (first) => {
          const at = own.table.step(first, FLOAT_BYTES);
          const weight = Vec.load(at, factor);
          sums.forEach((sum, d) => sum.set(weight.mulAdd(Vec.load(at, columns[d]), sum)));
        });
        sums.forEach((sum, d) => storeSum(sum, own.scores, out, (i + 1) * rowBytes + d * FLOAT_BYTES));
      }
    }),
  );
  eachVector(plan, (first, count) => {
    const [at, rows] = [given.table.step(first, FLOAT_BYTES), given.dqkv.step(first, 3 * rowBytes)];
    ofDq.forEach((offset, d) =>
      Vec.load(at, offset)
        .mul(depth ** -0.5)
        .store(rows, d * FLOAT_BYTES, count, 3 * rowBytes),
    );
  });
}

type GradientArgs = AttentionGradientArgs & {
  dqkv: tf.Tensor;
  partials: tf.Tensor;
  windows: number;
  shareSize: number;
};

const backward = defineProgram<Plan, GradientArgs>((plan, { task, args, scratch }) => {
  const [share, head] = task.unravel(plan.heads);
  const windows = part(share, args.shareSize, args.windows);
  const lineBytes = paddedTokens(plan) * FLOAT_BYTES;
  const dbias = args.partials.step(task, plan.tokens * lineBytes);
  const [scores, table] = [scratch(scoreBytes(plan)), scratch((3 * plan.depth + 4) * lineBytes)];
  clear(dbias, plan.tokens * lineBytes);
  loop(windows.length, (i) => {
    const window = windows.first.add(i);
    const [y, dy] = [args.y, args.dy].map((rows) => rowsOf(plan, rows, window, head));
    const dqkv = rowsOf(plan, args.dqkv, window, head, 3);
    call({ ...headOf(plan, args, window, head), y, dy, dqkv, dbias, scores, table }, (given) =>
      windowGradients(plan, given),
    );
  });
});

/** The loop over a head's channels is unrolled, and more than this would not fit in registers. */
const MOST_DEPTH = 32;
const WANTED_TASKS = 24;

function planOf({ shape: [, tokens, , heads, depth] }: tf.Tensor): Plan | undefined {
  return depth! <= MOST_DEPTH ? { tokens: tokens!, heads: heads!, depth: depth! } : undefined;
}

export function attend({ qkv, bias, groups }: AttentionArgs): tf.Tensor | undefined {
  const [plan, [windows]] = [planOf(qkv), qkv.shape];
  if (!plan) return undefined;
  const y = emptyTensor([windows, plan.tokens, plan.heads, plan.depth]);
  forward({ ...plan, windows }, plan.heads * windows, { qkv, bias, groups, y });
  return y;
}

export function attendBackward({ qkv, bias, groups, y, dy }: AttentionGradientArgs): tf.Tensor[] | undefined {
  const [plan, [windows]] = [planOf(qkv), qkv.shape];
  if (!plan) return undefined;
  const shares = evenParts(windows, Math.ceil((windows * plan.heads) / WANTED_TASKS), 1);
  const [dqkv, partials] = [qkv.shape, [shares.count, plan.heads, plan.tokens, paddedTokens(plan)]].map(
    (shape) => emptyTensor(shape),
  );
  backward(plan, shares.count * plan.heads, {
    qkv,
    bias,
    groups,
    y,
    dy,
    dqkv,
    partials,
    windows,
    shareSize: shares.size,
  });
  return [dqkv, tf.slice(tf.sum(partials, 0), 0, bias.shape)];
}
