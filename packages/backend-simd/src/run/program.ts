import * as tf from '@tensorflow/tfjs-core';
import { Int } from '../emit/int.js';
import { emitModule } from '../emit/module.js';
import { FLOAT_BYTES } from '../emit/vec.js';
import { type SimdBackend, activeBackend } from './backend.js';
import { ARGUMENTS_ADDRESS, CACHE_LINE_BYTES, roundUp } from './heap.js';
import type { Executable } from './pool.js';
import type { Block } from './store.js';
import type { Entry } from './worker.js';

/** A number arrives as an int32, and anything else as the address of its values. */
type Leaf = number | tf.Tensor | Block | Float32Array | Int32Array;
type Argument = Leaf | undefined | readonly Argument[];
export type Loaded<A> = A extends readonly (infer Item)[]
  ? Loaded<Item>[]
  : A extends undefined
    ? undefined
    : Int;

export interface Emission<Args> {
  readonly task: Int;
  readonly args: { readonly [Name in keyof Args]: Loaded<Args[Name]> };
  /** Sets aside memory that belongs to the running task. */
  readonly scratch: (bytes: number) => Int;
}

const MOST_EXECUTABLES = 1024;

let lastId = 0;
const functionIds = new WeakMap<object, number>();

function identifyFunctions(_key: string, value: unknown): unknown {
  if (typeof value !== 'function') return value;
  if (!functionIds.has(value)) functionIds.set(value, ++lastId);
  return functionIds.get(value);
}

function mapLeaves(args: object, map: (leaf: Leaf) => unknown): unknown {
  const visit = (argument: Argument): unknown =>
    Array.isArray(argument)
      ? argument.map(visit)
      : argument === undefined
        ? undefined
        : map(argument as Leaf);
  return Object.fromEntries(
    Object.entries(args).map(([name, argument]) => [name, visit(argument as Argument)]),
  );
}

function compile<Args extends object>(
  backend: SimdBackend,
  args: Args,
  emit: (emission: Emission<Args>) => void,
): Executable {
  let scratchBytes = 0;
  const module = emitModule(2, () => {
    let next = 0;
    emit({
      task: new Int(0),
      args: mapLeaves(args, () =>
        Int.load(ARGUMENTS_ADDRESS, FLOAT_BYTES * next++),
      ) as Emission<Args>['args'],
      scratch(bytes) {
        const address = new Int(1).add(scratchBytes);
        scratchBytes += roundUp(bytes, CACHE_LINE_BYTES) + CACHE_LINE_BYTES;
        return address;
      },
    });
  });
  const instance = new WebAssembly.Instance(module, { env: { memory: backend.heap.memory } });
  return { id: ++lastId, module, entry: instance.exports.run as Entry, scratchBytes };
}

function cached({ executables, pool }: SimdBackend, key: string, make: () => Executable): Executable {
  const executable = executables.get(key) ?? make();
  executables.delete(key);
  executables.set(key, executable);
  if (executables.size > MOST_EXECUTABLES) {
    const [[oldestKey, oldest]] = executables;
    executables.delete(oldestKey);
    pool.forget(oldest);
  }
  return executable;
}

function launch(backend: SimdBackend, executable: Executable, tasks: number, leaves: readonly Leaf[]): void {
  const { store, pool, heap } = backend;
  const scratch = { length: (Math.min(tasks, pool.threads) * executable.scratchBytes) / FLOAT_BYTES };
  const temporary: Block[] = [scratch];
  const blocks = leaves.flatMap((leaf): Block[] => {
    if (typeof leaf === 'number') return [];
    if (leaf instanceof tf.Tensor) return [backend.blockOf(leaf)];
    if (!ArrayBuffer.isView(leaf)) return [leaf];
    temporary.push({ values: leaf });
    return temporary.slice(-1);
  });
  try {
    const addresses = store.place([...blocks, scratch]);
    const values = leaves.map((leaf) => (typeof leaf === 'number' ? leaf : addresses.shift()!));
    new Int32Array(heap.memory.buffer, ARGUMENTS_ADDRESS, values.length).set(values);
    pool.run(executable, tasks, addresses[0]);
  } finally {
    for (const block of temporary) store.release(block);
  }
}

/**
 * Defines a program by how it is emitted for a plan: plain data that becomes constants in the code.
 * Running it calls the code once for each task. Tasks must write apart, and the order of each sum must follow
 * from shapes alone, so that results do not depend on the number of threads.
 */
export function defineProgram<Plan, Args extends { [Name in keyof Args]: Argument }>(
  emit: (plan: Plan, emission: Emission<Args>) => void,
): (plan: Plan, tasks: number, args: Args) => void {
  return (plan, tasks, args) => {
    const backend = activeBackend();
    const leaves: Leaf[] = [];
    const layout = mapLeaves(args, (leaf) => leaves.push(leaf));
    const key = JSON.stringify([emit, plan, layout], identifyFunctions);
    const executable = cached(backend, key, () => compile(backend, args, (emission) => emit(plan, emission)));
    launch(backend, executable, tasks, leaves);
  };
}
