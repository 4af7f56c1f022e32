import { TomokitError } from '@tomokit/volume';
import { damagedHeader } from './header.js';
import { mostHeaderBytes } from './limits.js';
import { type Source, dataFile, quoted } from './source.js';

/** The lines from byte `start` up to the one that `isLast` picks, or to the file's end; and where they end. */
export async function readLines(
  source: Source,
  start: number,
  isLast: (line: string, count: number) => boolean,
): Promise<{ lines: string[]; end: number }> {
  const decoder = new TextDecoder();
  const lines: string[] = [];
  let at = 0;
  for (let length = 2 ** 14; length <= mostHeaderBytes; length *= 16) {
    const bytes = await source.read(start, length);
    while (at < bytes.length) {
      const next = bytes.indexOf(10, at) + 1 || (bytes.length < length ? bytes.length : 0);
      if (next === 0) break;
      const line = decoder.decode(bytes.subarray(at, next)).trim();
      at = next;
      if (isLast(line, lines.push(line))) return { lines, end: start + at };
    }
    if (bytes.length < length) return { lines, end: start + at };
  }
  throw new TomokitError('too-large', 'the header is past the limit of 4 MiB, or has no end');
}

/** A header's fields. Names match whatever their letter case and spaces. */
export class Fields {
  readonly #values = new Map<string, string>();
  static readonly #key = (name: string): string => name.toLowerCase().replaceAll(' ', '');

  /** Takes each line as a name, the first `separator`, and a value. */
  constructor(lines: readonly string[], separator: RegExp) {
    for (const line of lines) {
      const match = separator.exec(line);
      if (!match) continue;
      const value = line.slice(match.index + match[0].length).trim();
      this.#values.set(Fields.#key(line.slice(0, match.index).trim()), value);
    }
  }

  names(): string[] {
    return [...this.#values.keys()];
  }

  text(name: string): string | undefined {
    return this.#values.get(Fields.#key(name));
  }

  required(name: string): string {
    const text = this.text(name);
    if (!text) throw damagedHeader(`it has no "${name}", and may be truncated`);
    return text;
  }

  /** The `count` numbers of a field, which may be NaN. */
  numbers(name: string, count: number): number[] | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : numbersOf(text, name, count);
  }

  /** The `count` numbers of a field, each whole and from `least` to `most`. */
  wholeNumbers(name: string, count: number, least: number, most = Infinity): number[] {
    const numbers = numbersOf(this.required(name), name, count);
    if (numbers.every((n) => Number.isInteger(n) && n >= least && n <= most)) return numbers;
    throw damagedHeader(`its "${name}" is ${quoted(this.required(name))}`);
  }

  optionalWholeNumber(name: string, least: number, most?: number): number | undefined {
    return this.text(name) === undefined ? undefined : this.wholeNumbers(name, 1, least, most)[0];
  }
}

export function numbersOf(text: string, name: string, count: number): number[] {
  const words = text.match(/[^\s(),]+/g) ?? [];
  if (words.length === count && words.every((word) => !Number.isNaN(+word) || /^[-+]?(nan|inf)/i.test(word)))
    return words.map(Number);
  throw damagedHeader(`its "${name}" is ${quoted(text)}, where ${count} numbers with decimal points belong`);
}

/** The one file that a detached header names. */
export function namedDataFile(header: Source, name: string): Promise<Source> {
  // A pattern is followed by its range, unlike a name such as `my%20data.raw`.
  if (/^LIST(\s|$)|%\d{0,3}d.*\s-?\d+$/.test(name)) {
    throw new TomokitError('unsupported', 'the voxels are spread over several files; save the volume as one');
  }
  return dataFile(header, name.replaceAll('\\', '/'));
}
