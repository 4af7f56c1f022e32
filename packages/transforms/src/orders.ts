import type { Vec3 } from '@tomokit/volume';
import type { Order } from './target.js';

/** The interpolation order of each axis. As in nnU-Net, a single coarsest axis may get `coarseOrder`. */
export function ordersFor(
  {
    order,
    coarseOrder = 0,
    separate = null,
  }: { order: Order; coarseOrder?: Order; separate?: boolean | null },
  fromMm: Vec3,
  toMm: Vec3,
): [Order, Order, Order] {
  const isUneven = (spacing: Vec3) => Math.max(...spacing) / Math.min(...spacing) > 3;
  const deciding = separate === null ? [fromMm, toMm].find(isUneven) : separate ? fromMm : undefined;
  const coarsest = [0, 1, 2].filter((axis) => deciding && deciding[axis] === Math.max(...deciding));
  return [0, 1, 2].map((axis) => (coarsest.join() === `${axis}` ? coarseOrder : order)) as [
    Order,
    Order,
    Order,
  ];
}
