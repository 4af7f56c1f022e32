import { TomokitError } from '@tomokit/volume';

/** A class or function that a pickle names. It is only ever a name. */
export class PythonName {
  constructor(readonly name: string) {}
}

/** What stands in for Python wherever a pickle asks for something to be run. */
export interface PickleHooks {
  call(name: string, parameters: unknown[]): unknown;
  loadPersistent(id: unknown): unknown;
}

export const damagedCheckpoint = (problem: string): TomokitError =>
  new TomokitError('bad-input', `the checkpoint is damaged: ${problem}`);

/** Without a prototype, no key of a file can mean anything to JavaScript. */
export const emptyDict = (): Record<string, unknown> => Object.create(null) as Record<string, unknown>;

// A tensor takes about 30.
const mostInstructions = 500_000;
const stopCode = 0x2e;

class Unpickler {
  private position = 0;
  private stack: unknown[] = [];
  private readonly outerStacks: unknown[][] = [];
  private readonly memo = new Map<number, unknown>();
  private readonly decoder = new TextDecoder();

  constructor(
    private readonly bytes: Uint8Array,
    private readonly hooks: PickleHooks,
  ) {}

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
    0x47: /* BINFLOAT */ () => this.push(new DataView(new Uint8Array(this.take(8)).buffer).getFloat64(0)),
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
    0x71: /* BINPUT */ () => this.memo.set(this.unsigned(1), this.stack.at(-1)),
    0x72: /* LONG_BINPUT */ () => this.memo.set(this.unsigned(4), this.stack.at(-1)),
    0x94: /* MEMOIZE */ () => this.memo.set(this.memo.size, this.stack.at(-1)),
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

  private take(length: number): Uint8Array {
    if (length < 0 || this.position + length > this.bytes.length)
      throw damagedCheckpoint('its pickle is cut short');
    return this.bytes.subarray(this.position, (this.position += length));
  }

  private unsigned(length: number): number {
    return this.take(length).reduceRight((value, byte) => value * 256 + byte, 0);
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
    return this.stack.splice(-count);
  }

  private mark(): void {
    this.outerStacks.push(this.stack);
    this.stack = [];
  }

  private popToMark(): unknown[] {
    const [items, outer] = [this.stack, this.outerStacks.pop()];
    if (!outer) throw damagedCheckpoint('its pickle ends a list that it never began');
    this.stack = outer;
    return items;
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
