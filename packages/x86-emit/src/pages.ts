// Executable memory, from system calls through koffi. A page is writable or executable, never both.

export interface Koffi {
  load(library: string | null): { func(signature: string): (...values: unknown[]) => number };
  address(view: Uint8Array): bigint;
  proto(result: string, parameters: string[]): object;
  decode(address: bigint, prototype: object): (...values: unknown[]) => void;
}

export interface Pages {
  /** Returns the address of an executable copy. */
  map(bytes: Uint8Array): number;
  unmap(address: number, length: number): void;
  /** Asks for huge pages. The system may ignore it. */
  preferLarge?(address: number, length: number): void;
}

const refusal = (): Error => new Error('the system refuses to run generated code');

function posixPages(koffi: Koffi): Pages {
  const libc = koffi.load(null);
  const mmap = libc.func('intptr_t mmap(uintptr_t, size_t, int, int, int, int64_t)');
  const memcpy = libc.func('uintptr_t memcpy(uintptr_t, const void *, size_t)');
  const mprotect = libc.func('int mprotect(uintptr_t, size_t, int)');
  const munmap = libc.func('int munmap(uintptr_t, size_t)');
  const madvise = libc.func('int madvise(uintptr_t, size_t, int)');
  const isLinux = process.platform === 'linux';
  const [READ, WRITE, EXECUTE, PRIVATE, ANONYMOUS, HUGE] = [1, 2, 4, 2, isLinux ? 0x20 : 0x1000, 14];
  return {
    map(bytes) {
      const address = mmap(0, bytes.length, READ | WRITE, PRIVATE | ANONYMOUS, -1, 0);
      if (address === -1) throw refusal();
      memcpy(address, bytes, bytes.length);
      if (mprotect(address, bytes.length, READ | EXECUTE) === 0) return address;
      munmap(address, bytes.length);
      throw refusal();
    },
    unmap: munmap,
    preferLarge: isLinux ? (address, length) => madvise(address, length, HUGE) : undefined,
  };
}

function windowsPages(koffi: Koffi): Pages {
  const kernel = koffi.load('kernel32.dll');
  const allocate = kernel.func('uintptr_t VirtualAlloc(uintptr_t, size_t, uint32_t, uint32_t)');
  const copy = kernel.func('void RtlMoveMemory(uintptr_t, const void *, size_t)');
  const protect = kernel.func('int VirtualProtect(uintptr_t, size_t, uint32_t, void *)');
  const flush = kernel.func('int FlushInstructionCache(intptr_t, uintptr_t, size_t)');
  const free = kernel.func('int VirtualFree(uintptr_t, size_t, uint32_t)');
  const [COMMIT_AND_RESERVE, RELEASE, READ_WRITE, EXECUTE_READ, THIS_PROCESS] = [0x3000, 0x8000, 4, 0x20, -1];
  return {
    map(bytes) {
      const address = allocate(0, bytes.length, COMMIT_AND_RESERVE, READ_WRITE);
      if (!address) throw refusal();
      copy(address, bytes, bytes.length);
      if (protect(address, bytes.length, EXECUTE_READ, new Uint32Array(1)))
        return (flush(THIS_PROCESS, address, bytes.length), address);
      free(address, 0, RELEASE);
      throw refusal();
    },
    unmap: (address) => free(address, 0, RELEASE),
  };
}

export const openPages = (koffi: Koffi): Pages =>
  (process.platform === 'win32' ? windowsPages : posixPages)(koffi);
