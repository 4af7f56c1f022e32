// For tomokit's own packages: not part of the public API.
export { cropTo, nonzeroBox, nonzeroMask, uncrop } from './nonzero.js';
export { ordersFor } from './orders.js';
