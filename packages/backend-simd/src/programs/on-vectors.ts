import type { Arithmetic } from '@tomokit/ops3d/kernels';
import { Vec, exp, log } from '@tomokit/wasm-emit';

export const onVectors: Arithmetic<Vec> = {
  constant: (value) => Vec.of(value),
  add: (a, b) => a.add(b),
  sub: (a, b) => a.sub(b),
  mul: (a, b) => a.mul(b),
  div: (a, b) => a.div(b),
  min: (a, b) => a.atMost(b),
  max: (a, b) => a.atLeast(b),
  abs: (a) => a.abs(),
  sqrt: (a) => a.sqrt(),
  exp,
  log,
  relu: (a) => a.atLeast(0),
  gate: (a, condition) => a.and(condition.above(0)),
};
