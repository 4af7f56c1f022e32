import { type Layer, type Operands, type Value, inOrder, operandsOf, rebuild } from '../value.js';

/**
 * Gives `value` if `layer` makes it and a rewrite may fuse it away: it is not one of the description's named
 * values and, unless `shared` is set, only one layer reads it.
 */
export type Inner = <O extends Operands, S>(
  value: Value | undefined,
  layer: Layer<O, S>,
  shared?: boolean,
) => Value<O, S> | undefined;

/** A graph optimisation: gives a faster equivalent of `value`, or undefined. Operands are rewritten first. */
export type Rewrite = (value: Value, inner: Inner) => Value | undefined;

/** Whether that layer makes the value. */
export const isMadeBy = <O extends Operands, S>(
  value: Value | undefined,
  layer: Layer<O, S>,
): value is Value<O, S> => value?.layer === layer;

/** Applies a rewrite once to the `named` values and all that they depend on, and gives their replacements. */
export function applyRewrite(named: readonly Value[], rewrite: Rewrite): Value[] {
  const order = inOrder(named);
  const readers = new Map<Value, number>(named.map((value) => [value, Infinity]));
  for (const operand of order.flatMap(operandsOf)) readers.set(operand, (readers.get(operand) ?? 0) + 1);
  const inner: Inner = (value, layer, shared) =>
    isMadeBy(value, layer) && (readers.get(value) ?? 1) < (shared ? Infinity : 2) ? value : undefined;

  const done = new Map<Value, Value>();
  const find = (value: Value): Value => done.get(value)!;
  for (const old of order) {
    const value = rebuild(old, find);
    const next = rewrite(value, inner) ?? value;
    readers.set(next, readers.get(old)!);
    done.set(old, next);
  }
  return named.map(find);
}
