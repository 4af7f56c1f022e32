import type * as tf from '@tensorflow/tfjs-core';
import { type Executable, FLOAT_BYTES, type Int, type TaskScope } from '@tomokit/wasm-emit';
import { type SimdBackend, activeBackend } from './backend.js';
import { Block, asBackendError } from './store.js';

/** A number arrives as an int32, and anything else as the address of its values. */
type Leaf = number | tf.Tensor | Block | Float32Array | Int32Array;
type Argument = Leaf | undefined | readonly Argument[];
type Loaded<A> = A extends readonly (infer Item)[] ? Loaded<Item>[] : A extends undefined ? undefined : Int;

export interface Emission<Args> extends TaskScope {
  readonly args: { readonly [Name in keyof Args]: Loaded<Args[Name]> };
}

const MOST_EXECUTABLES = 1024;

let lastId = 0;
const identities = new WeakMap<object, object>();

/** Gives a function in a plan an id. Programs are cached by the plan's JSON, which omits functions. */
export function identify<Work extends object>(run: Work): { readonly run: Work } {
  if (!identities.has(run)) identities.set(run, { run, id: ++lastId });
  return identities.get(run) as { run: Work };
}

const mapLeaves = (argument: Argument, map: () => Int): unknown =>
  Array.isArray(argument)
    ? (argument as Argument[]).map((item) => mapLeaves(item, map))
    : argument === undefined
      ? undefined
      : map();

/** Adds the leaves to a list, and spells out how they were nested. */
function collectLeaves(argument: Argument, leaves: Leaf[]): string {
  if (argument === undefined) return '-';
  if (!Array.isArray(argument)) return (leaves.push(argument as Leaf), '.');
  let nesting = '';
  for (const item of argument as Argument[]) nesting += collectLeaves(item, leaves);
  return `[${nesting}]`;
}

function compile<Args extends object>(
  backend: SimdBackend,
  args: Args,
  emit: (emission: Emission<Args>) => void,
): Executable {
  return backend.pool.compile((scope) => {
    let next = 0;
    const load = (): Int => scope.argument(next++);
    const loaded = Object.entries(args).map(([name, value]) => [name, mapLeaves(value as Argument, load)]);
    emit({ ...scope, args: Object.fromEntries(loaded) as Emission<Args>['args'] });
  });
}

let launches = 0;

function cached({ executables, pool }: SimdBackend, key: string, make: () => Executable): Executable {
  let entry = executables.get(key);
  if (!entry) {
    if (executables.size >= MOST_EXECUTABLES) {
      const [oldestKey, oldest] = [...executables].reduce((a, b) => (b[1].used < a[1].used ? b : a));
      executables.delete(oldestKey);
      pool.forget(oldest.executable);
    }
    executables.set(key, (entry = { executable: make(), used: 0 }));
  }
  entry.used = ++launches;
  return entry.executable;
}

function launch(backend: SimdBackend, executable: Executable, tasks: number, leaves: readonly Leaf[]): void {
  const { store, pool } = backend;
  const own = backend.ownScratch(executable.scratchBytes);
  const scratch = own ?? new Block((Math.min(tasks, pool.threads) * executable.scratchBytes) / FLOAT_BYTES);
  const temporary: Block[] = own ? [] : [scratch];
  const blocks: Block[] = [];
  for (const leaf of leaves) {
    if (typeof leaf === 'number') continue;
    if (leaf instanceof Block) blocks.push(leaf);
    else if (ArrayBuffer.isView(leaf))
      blocks.push(temporary[temporary.push(new Block(leaf.length, leaf)) - 1]);
    else blocks.push(backend.blockOf(leaf));
  }
  // Last, so that the gap that it leaves is not below a result.
  blocks.push(scratch);
  try {
    store.place(blocks);
    let next = 0;
    const values = leaves.map((leaf) => (typeof leaf === 'number' ? leaf : blocks[next++].address));
    pool.launch(executable, tasks, scratch.address, values, own && backend.threadBytes);
    const { ticket } = pool;
    for (const block of blocks) block.ticket = ticket;
  } catch (cause) {
    throw asBackendError(cause);
  } finally {
    for (const block of temporary) store.release(block);
  }
}

/**
 * Defines a program. `emit` writes its code for a plan, which is plain data that is compiled in as constants.
 * The code runs once for each task. Tasks must write to separate memory, and the order of each sum must
 * depend only on shapes, so that results do not depend on the number of threads.
 */
export function defineProgram<Plan, Args extends { [Name in keyof Args]: Argument }>(
  emit: (plan: Plan, emission: Emission<Args>) => void,
): (plan: Plan, tasks: number, args: Args) => void {
  const id = ++lastId;
  return (plan, tasks, args) => {
    const backend = activeBackend();
    const leaves: Leaf[] = [];
    let key = id + JSON.stringify(plan);
    for (const name in args) key += name + collectLeaves(args[name], leaves);
    const executable = cached(backend, key, () => compile(backend, args, (emission) => emit(plan, emission)));
    launch(backend, executable, tasks, leaves);
  };
}
