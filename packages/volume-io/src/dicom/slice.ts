import type { Finding, Vec3 } from '@tomokit/volume';
import type { DataSet } from 'dicom-parser';
import type { Source } from '../source.js';
import type { Pixels } from './pixels.js';
import type { DicomLabels } from './summary.js';
import { binaryNumberOf, holderOf, numbersOf, textOf } from './tags.js';

/** Attributes that tell the volumes of a series apart. */
export const contrastKeys = ['type', 'echo', 'time point'] as const;
/** Attributes that tell apart either volumes or the slabs of one volume. */
export const slabKeys = ['stack', 'acquisition'] as const;
/** Attributes that may vary within a volume, so they only separate slices at the same position. */
export const settingKeys = ['TE', 'TI', 'b', 'flip angle', 'kernel', 'thickness', 'trigger time'] as const;

export type VariantKey = (typeof contrastKeys | typeof slabKeys | typeof settingKeys)[number];

/** One file. */
export interface Instance {
  readonly source: Source;
  readonly uid: string;
  readonly number?: number;
  readonly patientKey: string;
  readonly identifiers: string[];
  readonly studyUid: string;
  readonly seriesUid: string;
  readonly frameUid: string;
  readonly sopClass: string;
  readonly labels?: DicomLabels;
  readonly seriesNumber?: number;
  readonly modality: string;
  readonly description: string;
  readonly imageType: string;
  readonly acquisitionTime: string;
  readonly frames: number;
  /** The file ends, or is damaged, before it says which series it belongs to. */
  readonly isCutShort: boolean;
  readonly slices: Slice[];
  readonly findings: Finding[];
  isUnplaced?: boolean;
  /** What the file is, if it cannot be part of a volume, as a phrase to follow "this is". */
  other?: string;
  /** Why a file that should be part of a volume is unreadable, as a phrase to follow "the file". */
  fault?: string;
}

/** One frame, placed in LPS millimetres. */
export interface Slice {
  readonly instance: Instance;
  readonly pixels: Pixels;
  readonly frame: number;
  readonly position: Vec3;
  /** The directions along a row and down a column, then the spacing between rows and between columns. */
  readonly plane: number[];
  /** The z spacing to use if this is the only slice. */
  readonly thicknessMm: number;
  readonly slope: number;
  readonly intercept: number;
  /** The part of MR's complex signal, unless it is the magnitude. */
  readonly component?: 'phase' | 'real' | 'imaginary';
  readonly variant: Record<VariantKey, string>;
}

const groups = {
  position: 'x00209113',
  orientation: 'x00209116',
  measures: 'x00289110',
  scaling: 'x00289145',
  content: 'x00209111',
  echo: 'x00189114',
  diffusion: 'x00189117',
  mrType: 'x00189226',
  ctType: 'x00189329',
};

const components = ['phase', 'real', 'imaginary'] as const;

/** The complex component, from GE's private tag, the standard attribute or a letter in ImageType. */
function componentOf(dataSet: DataSet, stated: string, type: string): Slice['component'] {
  if (/^GE/i.test(textOf(dataSet, 'x00080070')) && textOf(dataSet, 'x00430010') === 'GEMS_PARM_01') {
    const component = components[binaryNumberOf(dataSet, 'x0043102f', 'uint16')! - 1];
    if (component) return component;
  }
  const words = stated && stated !== 'MIXED' ? [stated] : type.split('\\').slice(2);
  if (words.includes('M')) return undefined;
  return components.find(
    (name) => words.includes(name.toUpperCase()) || words.includes(name[0].toUpperCase()),
  );
}

/** Reads one frame's attributes. A multi-frame file has them in per-frame or shared functional groups. */
export function sliceOf(instance: Instance, pixels: Pixels, dataSet: DataSet, frame: number): Slice {
  const holder = (group: string, tag: string): DataSet => holderOf(dataSet, frame, group, tag);
  const text = (group: string, tag: string): string => textOf(holder(group, tag), tag);
  const first = (group: string, tag: string): number | undefined => numbersOf(text(group, tag))[0];
  const plain = (tag: string): string => String(numbersOf(textOf(dataSet, tag))[0] ?? '');
  const binary = (group: string, tag: string, type: 'uint32' | 'double'): string =>
    String(binaryNumberOf(holder(group, tag), tag, type) ?? '');
  const [x, y, z] = numbersOf(text(groups.position, 'x00200032'));
  const spacing = numbersOf(text(groups.measures, 'x00280030'));
  const thickness = first(groups.measures, 'x00180050');
  const frameType = text(groups.mrType, 'x00089007') || text(groups.ctType, 'x00089007');
  const type = frameType.toUpperCase() || instance.imageType;
  return {
    instance,
    pixels,
    frame,
    position: [x, y, z],
    // Some writers give square pixels one number.
    plane: [...numbersOf(text(groups.orientation, 'x00200037')), spacing[0], spacing[1] ?? spacing[0]],
    thicknessMm: Math.abs(first(groups.measures, 'x00180088') || thickness || 1),
    slope: first(groups.scaling, 'x00281053') ?? 1,
    intercept: first(groups.scaling, 'x00281052') ?? 0,
    component:
      instance.modality === 'MR' ? componentOf(dataSet, text(groups.mrType, 'x00089208'), type) : undefined,
    variant: {
      type,
      echo: binary(groups.echo, 'x00189082', 'double') || plain('x00180086'),
      'time point': binary(groups.content, 'x00209128', 'uint32') || plain('x00200100'),
      stack: text(groups.content, 'x00209056'),
      acquisition: plain('x00200012'),
      TE: plain('x00180081'),
      TI: plain('x00180082'),
      b: binary(groups.diffusion, 'x00189087', 'double'),
      'flip angle': plain('x00181314'),
      kernel: textOf(dataSet, 'x00181210'),
      thickness: String(thickness ?? ''),
      'trigger time': plain('x00181060'),
    },
  };
}

/** For sorting slices as the scanner numbered them. */
export const byNumber = (a: Slice, b: Slice): number =>
  (a.instance.number ?? 0) - (b.instance.number ?? 0) || a.frame - b.frame;
