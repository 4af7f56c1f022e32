export { MOST_PAGES, PAGE_BYTES } from './binary.js';
export { call, loop, range, repeat, vectorsOf, when } from './control.js';
export { exp, log, softplus } from './exp-log.js';
export { Int, type IntLike } from './int.js';
export { emitModule, engine } from './module.js';
export { FLOAT_BYTES, LANES, VECTOR_BYTES, Vec, type VecLike } from './vec.js';
export { type Line, type Thread, hasThreads, startThread } from './thread.js';
