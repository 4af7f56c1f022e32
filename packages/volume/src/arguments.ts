import { TomokitError } from './errors.js';

const has = (value: unknown, key: string): boolean =>
  typeof value === 'object' && value !== null && key in value;

/** Describes a wrong argument. `remedies` gives the advice to append for each kind of value. */
function describe(value: unknown, remedies: Remedies): string {
  const remedy = (kind: keyof Remedies): string => (remedies[kind] ? `; ${remedies[kind]}` : '');
  if (value === undefined || value === null) return String(value);
  if (has(value, 'then')) return 'a promise; await it';
  // A path is not repeated, as it may hold a patient's name.
  if (typeof value === 'string') return `a string${remedy('path')}`;
  if (value instanceof URL) return `a URL${remedy('path')}`;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return `an array${remedy('array')}`;
  if (has(value, 'shape')) return `a tensor${remedy('tensor')}`;
  if (has(value, 'affine')) return has(value, 'data') ? `a volume${remedy('volume')}` : 'a grid without data';
  if (typeof value !== 'object') return `a ${typeof value}`;
  const keys = Object.keys(value).slice(0, 6);
  return keys.length > 0 ? `an object with ${keys.join(', ')}` : 'an empty object';
}

interface Remedies {
  readonly path?: string;
  readonly array?: string;
  readonly tensor?: string;
  readonly volume?: string;
}

/** The error for an argument of the wrong kind: "`name` must be `wanted`, but is …". */
export function wrongArgument(
  value: unknown,
  name: string,
  wanted: string,
  remedies: Remedies = {},
): TomokitError {
  return new TomokitError('bad-argument', `${name} must be ${wanted}, but is ${describe(value, remedies)}`);
}

/** Refuses what is not a generator, such as a seed. */
export function checkRandom(random: unknown): void {
  if (typeof random === 'function') return;
  throw wrongArgument(random, 'the generator', 'a function such as createRandom(seed)');
}

/** Refuses what is not an array. */
export function checkList(list: readonly unknown[], name: string): void {
  if (!Array.isArray(list)) throw wrongArgument(list, name, 'an array');
}

/** Refuses options that are not an object, such as a bare number. The error shows `example`. */
export function checkOptions(options: unknown, example: string): void {
  const isRecord = typeof options === 'object' && options !== null && !has(options, 'length');
  if (isRecord && !has(options, 'then')) return;
  throw wrongArgument(options, 'the options', `an object such as ${example}`);
}

/** Refuses what is not a string, such as a file's bytes. */
export function checkText(text: string): void {
  if (typeof text === 'string') return;
  throw wrongArgument(text, 'the text', 'a string', { array: "read the file as 'utf8'" });
}
