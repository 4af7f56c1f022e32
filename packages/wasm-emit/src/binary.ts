// The WebAssembly binary format, as far as the programs need it.

export const I32 = 0x7f;
export const V128 = 0x7b;
/** The size of a page of WebAssembly memory. */
export const PAGE_BYTES = 65536;
/** The pages of the largest memory, 4 GiB. */
export const MOST_PAGES = 65536;

export function unsigned(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...unsigned(value >>> 7)];
}

export function signed(value: number): number[] {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) | 128, ...signed(value >> 7)];
}

/** A function that takes int32 parameters and returns nothing. */
export interface FunctionCode {
  readonly parameters: number;
  readonly localTypes: number[];
  readonly code: number[];
}

const list = (items: number[][]): number[] => unsigned(items.length).concat(...items);
const sized = (bytes: number[]): number[] => unsigned(bytes.length).concat(bytes);
const name = (text: string): number[] => sized([...new TextEncoder().encode(text)]);
const section = (id: number, items: number[][]): number[] => [id].concat(sized(list(items)));

/** A module that imports `env.memory` and exports its first function as `run`. */
export function encodeModule(functions: readonly FunctionCode[], shared: boolean): Uint8Array<ArrayBuffer> {
  const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const types = functions.map(({ parameters }) => [0x60, ...sized(Array<number>(parameters).fill(I32)), 0]);
  const memory = [...name('env'), ...name('memory'), 0x02, shared ? 0x03 : 0x01, 1, ...unsigned(MOST_PAGES)];
  const typeOfEach = functions.map((_, index) => unsigned(index));
  const entry = [...name('run'), 0x00, 0];
  const bodies = functions.map(({ localTypes, code }) => {
    const locals = unsigned(localTypes.length);
    for (const type of localTypes) locals.push(1, type);
    return sized(locals.concat(code, 0x0b));
  });
  return new Uint8Array(
    header.concat(
      section(1, types),
      section(2, [memory]),
      section(3, typeOfEach),
      section(7, [entry]),
      section(10, bodies),
    ),
  );
}
