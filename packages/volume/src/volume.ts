import { type Affine, type Vec3, invertAffine, multiplyAffines, scalingAffine } from './affine.js';
import { checkOptions, wrongArgument } from './arguments.js';
import { TomokitError } from './errors.js';

/** The arrays that can hold labels. */
export type LabelArray = Uint8Array | Uint16Array | Int32Array;
/** The arrays that can hold intensities. */
export type VoxelArray = LabelArray | Int8Array | Int16Array | Uint32Array | Float32Array | Float64Array;
/** Numbers in a typed or a plain array. */
export type Values = VoxelArray | readonly number[];

/** The qform and sform of the NIfTI file that was read, kept so that outputs can repeat them. */
export interface SourceGeometry {
  readonly qformCode: number;
  readonly qform: Affine;
  readonly sformCode: number;
  readonly sform: Affine;
  /** The file's unit of length, in mm. Both forms above are already in millimetres. Default 1. */
  readonly unitMm?: number;
}

/** A volume's geometry: its size in voxels and its affine. */
export interface Grid {
  /** Voxels along x, y and z; x is fastest in memory. */
  readonly size: Vec3;
  /** From a voxel's index to the RAS position of its centre, in millimetres. */
  readonly affine: Affine;
  /** The file's qform and sform. They fit only this size and affine: do not copy them to a new grid. */
  readonly source?: SourceGeometry;
}

/** Intensities on a grid. Plain data, so it survives `postMessage`. */
export interface Volume<Data extends VoxelArray = VoxelArray> extends Grid {
  readonly kind: 'image';
  readonly data: Data;
}

/** Classes or a mask on a grid, with 0 for the background. Never interpolated linearly. */
export interface LabelMap<Data extends LabelArray = LabelArray> extends Grid {
  readonly kind: 'labels';
  readonly data: Data;
}

/** The geometry of your own array: its size, its affine and the affine's world space. */
export interface GridOptions {
  readonly size: Vec3;
  /** 16 numbers, row by row: from a voxel's index to millimetres in `space`. */
  readonly affine: ArrayLike<number>;
  readonly space: 'RAS' | 'LPS';
}

/** The number of voxels of a grid. */
export function voxelCount({ size }: Pick<Grid, 'size'>): number {
  return size[0] * size[1] * size[2];
}

/** The x, y and z of a flat array index. */
export function voxelAt(index: number, [width, height]: Vec3): Vec3 {
  return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}

/** Creates a grid from a size and an affine, which are checked. An LPS affine is converted to RAS. */
export function createGrid(options: GridOptions): Grid {
  checkOptions(options, "{ size, affine, space: 'RAS' }");
  const { size, affine, space } = options;
  if (space !== 'RAS' && space !== 'LPS') {
    throw new TomokitError('bad-argument', "name the affine's space: 'RAS' or 'LPS'");
  }
  if (size?.length !== 3 || !size.every((n) => Number.isInteger(n) && n > 0)) {
    throw new TomokitError(
      'bad-argument',
      `a size is three positive whole numbers, not ${[size].flat().join('×')}`,
    );
  }
  const given = Float64Array.from(affine ?? []);
  if (given.length !== 16 || given.subarray(12).join() !== '0,0,0,1') {
    throw new TomokitError('bad-argument', 'an affine is 16 numbers, row by row, that end with 0 0 0 1');
  }
  invertAffine(given);
  return {
    size: [...size],
    affine: space === 'RAS' ? given : multiplyAffines(scalingAffine([-1, -1, 1]), given),
  };
}

function placed<Data extends VoxelArray>(grid: Grid, data: Data): Grid & { data: Data } {
  checkGrid(grid, 'the grid');
  checkValues(data, 'the data');
  const { size, affine, source } = grid;
  if (data.length !== voxelCount(grid)) {
    throw new TomokitError('bad-argument', `${data.length} values do not fill a grid of ${size.join('×')}`);
  }
  return { data, size, affine, ...(source && { source }) };
}

/** An image on an existing grid. The data is not copied. */
export function volumeOn<Data extends VoxelArray>(grid: Grid, data: Data): Volume<Data> {
  return { kind: 'image', ...placed(grid, data) };
}

/** A label map on an existing grid. The data is not copied. */
export function labelMapOn<Data extends LabelArray>(grid: Grid, data: Data): LabelMap<Data> {
  return { kind: 'labels', ...placed(grid, data) };
}

/** An image from your own array, with x fastest. The data is not copied. */
export function createVolume<Data extends VoxelArray>(data: Data, options: GridOptions): Volume<Data> {
  return volumeOn(createGrid(options), data);
}

/** A label map from your own array, with x fastest. The data is not copied. */
export function createLabelMap<Data extends LabelArray>(data: Data, options: GridOptions): LabelMap<Data> {
  return labelMapOn(createGrid(options), data);
}

/** An image or a label map, whichever `like` is, on another grid. */
export function sameKindOn<Voxels extends Volume | LabelMap>(
  like: Voxels,
  grid: Grid,
  data: VoxelArray,
): Voxels {
  return { kind: like.kind, ...placed(grid, data) } as Voxels;
}

/** Zeros, in an array of the same type as `like`. */
export function zerosLike<Data extends VoxelArray>(like: Data, length: number): Data {
  checkTypedData(like);
  // Node's Buffer is a Uint8Array whose own constructor is deprecated.
  const Type = like instanceof Uint8Array ? Uint8Array : like.constructor;
  return new (Type as new (length: number) => Data)(length);
}

/** A copy of the values. `slice` will not do: on a Node Buffer, it gives a view of the same memory. */
export function copyOf<Data extends VoxelArray>(data: Data): Data {
  const copy = zerosLike(data, data.length);
  copy.set(data);
  return copy;
}

/** Refuses a padding value that an array of this type would store as another, as Uint16 does −1024. */
export function checkFill(like: VoxelArray, fill: number): void {
  if (like instanceof Float32Array || like instanceof Float64Array) return;
  if (zerosLike(like, 1).fill(fill)[0] === Math.trunc(fill)) return;
  throw new TomokitError('bad-argument', `a ${like.constructor.name} cannot hold the fill value ${fill}`);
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

/** As `checkVolume`, but accepts an image only if its values are integers from 0 to 255, like a mask's. */
export function checkLabelMap(labels: Volume | LabelMap, name: string): void {
  checkVoxels(labels, name, 'a label map', 'LabelMap');
  if (labels.kind !== 'image' || holdsBytes(labels.data)) return;
  throw new TomokitError(
    'bad-argument',
    `${name} must be a label map, but is an image; read it with readLabelMap, or convert it with toLabelMap`,
  );
}

/** Refuses what is neither a plain nor a typed array. */
export function checkValues(values: Values, name: string): void {
  if (Array.isArray(values) || ArrayBuffer.isView(values)) return;
  throw wrongArgument(values, name, 'an array', {
    volume: 'pass its data',
    tensor: 'pass its awaited data()',
  });
}

/** Refuses a plain array, for code that needs the underlying bytes. */
export function checkTypedData(data: Values): void {
  if (ArrayBuffer.isView(data)) return;
  throw new TomokitError('bad-argument', "a volume's data must be a typed array, such as a Float32Array");
}
