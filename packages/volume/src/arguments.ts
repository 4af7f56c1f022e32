import { TomokitError } from './errors.js';
import type { Values } from './values.js';
import type { Grid, LabelMap, Volume } from './volume.js';

const has = (value: unknown, key: string): boolean =>
  typeof value === 'object' && value !== null && key in value;

/** What was passed, and the likely slip. `remedies` adds to the description of a kind of value. */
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

function isGrid(value: unknown): boolean {
  const { size, affine } = (value ?? {}) as Partial<Grid>;
  return size?.length === 3 && affine?.length === 16;
}

/** Refuses what has no size and affine. `name` is the argument's, as in "the scan". */
export function checkGrid(grid: Grid, name: string): void {
  if (isGrid(grid)) return;
  throw wrongArgument(grid, name, 'a grid or a volume, with a size and an affine', {
    path: 'read it with readVolume',
  });
}

function checkVoxels(voxels: Volume | LabelMap, name: string, wanted: string, type: string): void {
  if (!isGrid(voxels) || typeof voxels.data !== 'object' || voxels.data === null) {
    throw wrongArgument(voxels, name, wanted, {
      path: `read it with read${type}`,
      array: `give it a size and an affine with create${type}`,
      tensor: 'put its values on a grid with fromTensor',
    });
  }
  const { data, size } = voxels;
  if (data.length === undefined) throw wrongArgument(data, `the data of ${name}`, 'a typed array');
  if (data.length !== size[0] * size[1] * size[2]) {
    throw new TomokitError(
      'bad-argument',
      `${name} has ${data.length} values, which do not fill its grid of ${size.join('×')}`,
    );
  }
}

/** Refuses what is neither an image nor a label map. Any record of a size, an affine and data will do. */
export function checkVolume(volume: Volume | LabelMap, name: string): void {
  checkVoxels(volume, name, 'a volume', 'Volume');
}

function holdsBytes(data: Values): boolean {
  if (data instanceof Uint8Array) return true;
  for (let i = 0; i < data.length; i++) if (data[i] !== (data[i] & 255)) return false;
  return true;
}

/** As `checkVolume`, and refuses an image too, unless its values are bytes, as a mask's are in any type. */
export function checkLabelMap(labels: Volume | LabelMap, name: string): void {
  checkVoxels(labels, name, 'a label map', 'LabelMap');
  if (labels.kind !== 'image' || holdsBytes(labels.data)) return;
  throw new TomokitError(
    'bad-argument',
    `${name} must be a label map, but is an image; read it with readLabelMap, or convert it with toLabelMap`,
  );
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

/** Refuses what is neither a plain nor a typed array. */
export function checkValues(values: Values, name: string): void {
  if (Array.isArray(values) || ArrayBuffer.isView(values)) return;
  throw wrongArgument(values, name, 'an array', {
    volume: 'pass its data',
    tensor: 'pass its awaited data()',
  });
}

/** For code that reads a volume's bytes, which a plain array does not have. */
export function checkTypedData(data: Values): void {
  if (ArrayBuffer.isView(data)) return;
  throw new TomokitError('bad-argument', "a volume's data must be a typed array, such as a Float32Array");
}

/** Refuses a bare setting, which would be passed over, or none where `example` shows some that are needed. */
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
