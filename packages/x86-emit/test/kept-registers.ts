// A caller in machine code marks the registers that a callee must keep, makes the call, and reads them back.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { Int, Vec, record } from '@tomokit/wasm-emit';
import { Assembler, RAX, RCX, RDI, RSP } from '../src/assembler.js';
import { encodeX86 } from '../src/encode.js';
import { MEMORY, frame, inFrame, inFunction } from '../src/frame.js';
import { openPages } from '../src/pages.js';

const generals = 'rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15'.split(' ');
const highVectors = Array.from({ length: 10 }, (_, i) => `xmm${6 + i}`);
// From the System V psABI and Microsoft's x64 calling convention, and not from frame.ts.
const systemV = ['rbx', 'rbp', 'r12', 'r13', 'r14', 'r15'];
const kept = { systemV, windows: [...systemV, 'rsi', 'rdi', ...highVectors] };
const [BEFORE, AFTER, CALL_RAX] = [2 ** 17, 2 ** 17 + 1024, [0xff, 0xd0]];

/** The registers among `names` that a function changes. It gets the memory's address in `parameter`. */
function changedBy({ bytes, entry }, parameter, names) {
  const koffi = createRequire(import.meta.url)(`@koromix/koffi-${process.platform}-x64`);
  const pages = openPages(koffi);
  const code = new Assembler();
  const move = (offset, suffix) =>
    names.forEach((name, i) => {
      const place = { base: RAX, offset: offset + 16 * i };
      if (name.startsWith('xmm')) code.vector(`vmovups${suffix}`, 4, Number(name.slice(3)), 0, place);
      else code.general(`mov${suffix}`, generals.indexOf(name), place, undefined, true);
    });
  inFunction(code, process.platform === 'win32' ? 'windows' : 'systemV', frame.slots, () => {
    code.general('movStore', MEMORY, inFrame(frame.stash), undefined, true);
    code.general('mov', RAX, MEMORY, undefined, true);
    move(BEFORE, '');
    code.general('mov', parameter, RAX, undefined, true);
    code.movToRax(BigInt(pages.map(bytes) + entry));
    code.general('subImmediate', 0, RSP, 32, true);
    code.bytes.push(...CALL_RAX);
    code.general('subImmediate', 0, RSP, -32, true);
    code.general('mov', RAX, inFrame(frame.stash), undefined, true);
    move(AFTER, 'Store');
  });
  const memory = Uint8Array.from({ length: AFTER + 1024 }, (_, i) => (i < AFTER ? 1 + (i % 251) : 0));
  const caller = BigInt(pages.map(Uint8Array.from(code.bytes)));
  koffi.decode(caller, koffi.proto('void', ['void *']))(memory);
  const valueOf = (name, at) => memory.slice(at, at + (name.startsWith('xmm') ? 16 : 8)).join();
  return names.filter((name, i) => valueOf(name, BEFORE + 16 * i) !== valueOf(name, AFTER + 16 * i));
}

/** Holds `count` vectors and 20 integers at once, which is more than there are registers. */
function crowd(count) {
  const vectors = Array.from({ length: count }, (_, i) => Vec.load(Int.of(64 * i)));
  const addresses = vectors.slice(0, 20).map((vector) => vector.intLane(0).and(0xffc0));
  for (const turn of [0, 1])
    vectors.toReversed().forEach((vector, i) => vector.store(addresses[(i + turn) % 20]));
}

/** Tries both conventions on whichever system this is, with a small frame and one of several pages. */
export function checkKeptRegisters({ name, lanes }) {
  for (const count of [40, 500]) {
    const program = record(0, () => crowd(count), lanes);
    const [forSystemV, forWindows] = ['systemV', 'windows'].map((each) => encodeX86(program, name, each));
    assert.deepEqual(changedBy(forSystemV, RDI, kept.systemV), []);
    assert.deepEqual(changedBy(forWindows, RCX, kept.windows), []);
    // The program does use the registers that only Windows keeps, and the caller does notice.
    assert.deepEqual(changedBy(forSystemV, RDI, kept.windows), ['rsi', 'rdi', ...highVectors]);
  }
}
