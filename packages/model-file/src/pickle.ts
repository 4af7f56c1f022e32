import { TomokitError } from '@tomokit/volume';

/** The name of a class or function in a pickle. It is never imported or run. */
export class PythonName {
  constructor(readonly name: string) {}
}

/** What stands in for Python wherever a pickle asks for something to be run. */
export interface PickleHooks {
  call(name: string, parameters: unknown[]): unknown;
  loadPersistent(id: unknown): unknown;
  /** Keys to drop from every dict. Under such a top-level key, long lists are skipped without parsing. */
  readonly omit?: readonly string[];
}

export const damagedCheckpoint = (problem: string): TomokitError =>
  new TomokitError('bad-input', `the checkpoint is damaged: ${problem}`);

/** No prototype, so that a key such as `__proto__` in a file is just data. */
export const emptyDict = (): Record<string, unknown> => Object.create(null) as Record<string, unknown>;

const stopCode = 0x2e;

/** Each opcode's argument size in bytes. −n means an n-byte length, followed by that many bytes. */
const argumentBytes = new Int8Array(256);
for (const [bytes, codes] of [
  [1, [0x80, 0x4b, 0x71, 0x68]],
  [2, [0x4d]],
  [4, [0x4a, 0x72, 0x6a]],
  [8, [0x95, 0x47]],
  [-1, [0x8a, 0x8c, 0x43]],
  [-4, [0x58, 0x42]],
  [-8, [0x96]],
] as const)
  for (const code of codes) argumentBytes[code] = bytes;

const endsMark = new Uint8Array(256);
for (const code of [0x31, 0x74, 0x65, 0x90, 0x91, 0x75]) endsMark[code] = 1;

function unsignedAt(bytes: Uint8Array, at: number, length: number): number {
  let value = 0;
  while (length-- > 0) value = value * 256 + bytes[at + length];
  return value;
}

/** From a MARK to its APPENDS, with no MARK between: up to 1,000 items of a list. */
interface Batch {
  readonly end: number;
  /** How many objects it adds to the memo. */
  readonly stores: number;
}

/** A shorter batch is not worth noting. */
const leastBatchBytes = 256;

/**
 * A first pass that finds the memo entries that are ever read, and the batches by their start. A pickle
 * memoises every object, and keeping them all would take 200 bytes for each number in a training log.
 */
function survey(bytes: Uint8Array): { recalled: Set<number>; batches: Map<number, Batch> } {
  const [recalled, batches] = [new Set<number>(), new Map<number, Batch>()];
  // A log reads the same few entries millions of times, and an array is faster to check than a Set.
  const isRecalled = new Uint8Array(2 ** 16);
  for (let at = 0, start = bytes.length, stores = 0; at < bytes.length;) {
    const code = bytes[at++];
    const length = argumentBytes[code];
    if (code === 0x72 || code === 0x71 || code === 0x94) stores++;
    else if (code === 0x68 || code === 0x6a) {
      const index = unsignedAt(bytes, at, length);
      if (index >= isRecalled.length || !isRecalled[index]) recalled.add(index);
      if (index < isRecalled.length) isRecalled[index] = 1;
    } else if (code === 0x28) [start, stores] = [at, 0];
    else if (endsMark[code]) {
      if (code === 0x65 && at - start >= leastBatchBytes) batches.set(start, { end: at, stores });
      start = bytes.length;
    }
    if (code === 0x63)
      at = bytes.indexOf(0x0a, bytes.indexOf(0x0a, at) + 1 || bytes.length) + 1 || bytes.length;
    else at += length < 0 ? unsignedAt(bytes, at, -length) - length : length;
  }
  return { recalled, batches };
}

class Unpickler {
  private position = 0;
  private stack: unknown[] = [];
  private readonly outerStacks: unknown[][] = [];
  private readonly memo = new Map<number, unknown>();
  private readonly recalled: Set<number>;
  /** The recalled memo indices still to be stored, in descending order. */
  private readonly toStore: number[];
  private readonly batches: Map<number, Batch>;
  private readonly view: DataView;
  private stored = 0;
  private readonly decoder = new TextDecoder();

  constructor(
    private readonly bytes: Uint8Array,
    private readonly hooks: PickleHooks,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    ({ recalled: this.recalled, batches: this.batches } = survey(bytes));
    this.toStore = [...this.recalled].sort((a, b) => b - a);
  }

  // By the opcodes of protocols 2 to 5, with the names that Python's pickletools gives them.
  private readonly instructions: Record<number, (() => unknown) | undefined> = {
    0x80: /* PROTO */ () => this.take(1),
    0x95: /* FRAME */ () => this.take(8),
    0x28: /* MARK */ () => this.mark(),
    0x30: /* POP */ () => this.pop(1),
    0x31: /* POP_MARK */ () => this.popToMark(),
    0x4e: /* NONE */ () => this.push(null),
    0x88: /* NEWTRUE */ () => this.push(true),
    0x89: /* NEWFALSE */ () => this.push(false),
    0x4b: /* BININT1 */ () => this.push(this.unsigned(1)),
    0x4d: /* BININT2 */ () => this.push(this.unsigned(2)),
    0x4a: /* BININT */ () => this.push(this.unsigned(4) | 0),
    0x8a: /* LONG1 */ () => this.push(this.signed(this.unsigned(1))),
    0x47: /* BINFLOAT */ () => this.push(this.view.getFloat64(this.step(8))),
    0x8c: /* SHORT_BINUNICODE */ () => this.push(this.text(this.unsigned(1))),
    0x58: /* BINUNICODE */ () => this.push(this.text(this.unsigned(4))),
    0x43: /* SHORT_BINBYTES */ () => this.push(this.take(this.unsigned(1))),
    0x42: /* BINBYTES */ () => this.push(this.take(this.unsigned(4))),
    0x96: /* BYTEARRAY8 */ () => this.push(this.take(this.unsigned(8))),
    0x29: /* EMPTY_TUPLE */ () => this.push([]),
    0x85: /* TUPLE1 */ () => this.push(this.pop(1)),
    0x86: /* TUPLE2 */ () => this.push(this.pop(2)),
    0x87: /* TUPLE3 */ () => this.push(this.pop(3)),
    0x74: /* TUPLE */ () => this.push(this.popToMark()),
    0x5d: /* EMPTY_LIST */ () => this.push([]),
    0x61: /* APPEND */ () => this.append(this.pop(1)),
    0x65: /* APPENDS */ () => this.append(this.popToMark()),
    0x8f: /* EMPTY_SET */ () => this.push([]),
    0x90: /* ADDITEMS */ () => this.append(this.popToMark()),
    0x91: /* FROZENSET */ () => this.push(this.popToMark()),
    0x7d: /* EMPTY_DICT */ () => this.push(emptyDict()),
    0x73: /* SETITEM */ () => this.setItems(this.pop(2)),
    0x75: /* SETITEMS */ () => this.setItems(this.popToMark()),
    0x71: /* BINPUT */ () => this.store(this.unsigned(1)),
    0x72: /* LONG_BINPUT */ () => this.store(this.unsigned(4)),
    0x94: /* MEMOIZE */ () => this.store(this.stored),
    0x68: /* BINGET */ () => this.recall(this.unsigned(1)),
    0x6a: /* LONG_BINGET */ () => this.recall(this.unsigned(4)),
    0x63: /* GLOBAL */ () => this.name([this.line(), this.line()]),
    0x93: /* STACK_GLOBAL */ () => this.name(this.pop(2)),
    0x52: /* REDUCE */ () => this.call(this.pop(2)),
    0x81: /* NEWOBJ */ () => this.call(this.pop(2)),
    0x92: /* NEWOBJ_EX */ () => this.call(this.pop(3)),
    0x62: /* BUILD, whose state is dropped */ () => this.pop(1),
    0x51: /* BINPERSID */ () => this.push(this.hooks.loadPersistent(this.pop(1)[0])),
  };

  run(): unknown {
    // An instruction of one byte can make a large object. Real ones average over two bytes.
    const mostInstructions = 500_000 + this.bytes.length / 2;
    for (let done = 0; done < mostInstructions; done++) {
      const code = this.unsigned(1);
      if (code === stopCode) return this.pop(1)[0];
      const instruction = this.instructions[code];
      if (!instruction)
        throw damagedCheckpoint(`its pickle has the unknown instruction 0x${code.toString(16)}`);
      instruction();
    }
    throw new TomokitError('too-large', 'the checkpoint holds too many objects: save only its state_dict');
  }

  /** Advances by `length` bytes, and returns the position before. */
  private step(length: number): number {
    if (length < 0 || this.position + length > this.bytes.length)
      throw damagedCheckpoint('its pickle is cut short');
    return (this.position += length) - length;
  }

  private take(length: number): Uint8Array {
    return this.bytes.subarray(this.step(length), this.position);
  }

  private unsigned(length: number): number {
    return unsignedAt(this.bytes, this.step(length), length);
  }

  private signed(length: number): number {
    const bytes = this.take(length);
    return bytes.reduceRight((value, byte) => value * 256 + byte, bytes[length - 1] >= 128 ? -1 : 0);
  }

  private text(length: number): string {
    return this.decoder.decode(this.take(length));
  }

  private line(): string {
    const line = this.text(this.bytes.indexOf(0x0a, this.position) - this.position);
    this.position++;
    return line;
  }

  private push(value: unknown): void {
    this.stack.push(value);
  }

  private pop(count: number): unknown[] {
    if (this.stack.length < count) throw damagedCheckpoint('its pickle uses a value that it never gave');
    if (count > 2) return this.stack.splice(-count);
    const last = this.stack.pop();
    return count === 1 ? [last] : [this.stack.pop(), last];
  }

  /** Passes over a batch under an omitted key, unless something in it is asked for later. */
  private skipBatch(): boolean {
    const batch = this.batches.get(this.position);
    if (!batch || !this.hooks.omit?.includes((this.outerStacks[1] ?? this.stack).at(-2) as string))
      return false;
    while (this.toStore.at(-1)! < this.stored) this.toStore.pop();
    if (this.toStore.at(-1)! < this.stored + batch.stores) return false;
    this.position = batch.end;
    this.stored += batch.stores;
    return true;
  }

  private mark(): void {
    if (this.skipBatch()) return;
    this.outerStacks.push(this.stack);
    this.stack = [];
  }

  private popToMark(): unknown[] {
    const [items, outer] = [this.stack, this.outerStacks.pop()];
    if (!outer) throw damagedCheckpoint('its pickle ends a list that it never began');
    this.stack = outer;
    return items;
  }

  private store(index: number): void {
    this.stored++;
    if (this.recalled.has(index)) this.memo.set(index, this.stack.at(-1));
  }

  private recall(index: number): void {
    if (!this.memo.has(index)) throw damagedCheckpoint('its pickle refers to a value that it never gave');
    this.push(this.memo.get(index));
  }

  private append(items: unknown[]): void {
    const list = this.stack.at(-1);
    if (Array.isArray(list)) for (const item of items) list.push(item);
  }

  private setItems(items: unknown[]): void {
    const dict = this.stack.at(-1) as Record<string, unknown> | undefined;
    if (!dict || Object.getPrototypeOf(dict) !== null) return;
    for (let i = 0; i < items.length; i += 2) {
      const key = items[i];
      if (this.hooks.omit?.includes(key as string)) continue;
      if (typeof key === 'string' || typeof key === 'number') dict[key] = items[i + 1];
    }
  }

  private name(parts: unknown[]): void {
    if (!parts.every((part) => typeof part === 'string' && part.length < 256)) {
      throw damagedCheckpoint('its pickle names a class wrongly');
    }
    this.push(new PythonName(parts.join('.')));
  }

  private call([callee, parameters]: unknown[]): void {
    if (!Array.isArray(parameters)) throw damagedCheckpoint('its pickle has a call without parameters');
    this.push(this.hooks.call(callee instanceof PythonName ? callee.name : 'unknown', parameters));
  }
}

/** A pickle as data: tuples, lists and sets become arrays, and dicts become objects. */
export function readPickle(bytes: Uint8Array, hooks: PickleHooks): unknown {
  return new Unpickler(bytes, hooks).run();
}
