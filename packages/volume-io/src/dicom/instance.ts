import type { Vec3 } from '@tomokit/volume';
import type { DataSet } from 'dicom-parser';
import type { Source } from '../source.js';
import { type ParsedFile, pixelDataTag } from './parse.js';
import { type Pixels, pixelFault, pixelsOf } from './pixels.js';
import { decoderOf, numbersOf, shortOf, textOf } from './tags.js';

/** One frame, placed in LPS millimetres. */
export interface Slice {
  readonly instance: Instance;
  readonly pixels: Pixels;
  readonly frame: number;
  readonly position: Vec3;
  /** The directions along a row and down a column, then the spacing between rows and between columns. */
  readonly plane: number[];
  readonly thicknessMm: number;
  readonly slope: number;
  readonly intercept: number;
  /** What can tell apart the volumes of one series: image type, echo, time point, stack and acquisition. */
  readonly variant: string[];
}

/** One file. */
export interface Instance {
  readonly source: Source;
  readonly uid: string;
  readonly patientKey: string;
  readonly identifiers: string[];
  readonly studyUid: string;
  readonly seriesUid: string;
  readonly seriesNumber?: number;
  readonly modality: string;
  readonly description: string;
  readonly imageType: string;
  readonly acquisitionTime: string;
  readonly frames: number;
  /** The file ends, or is damaged, before it says which series it belongs to. */
  readonly isCutShort: boolean;
  readonly slices: Slice[];
  /** What the file is, if it can be no part of a volume. Completes "it is". */
  other?: string;
  /** Why it cannot be read, if it should be a part of one. Completes "the file". */
  fault?: string;
}

/** CT, MR and PET images, of one frame or many. */
const sliceClasses = /^1\.2\.840\.10008\.5\.1\.4\.1\.1\.(2(\.[12])?|4(\.[14])?|128(\.1)?|130)$/;

const otherModalities = new Map([
  ['SEG', 'a DICOM segmentation, which is not read; export it as NIfTI or NRRD'],
  ['RTSTRUCT', 'a set of contours, which is not read; export it as a label map'],
  ['RTDOSE', 'a dose map'],
]);

/** A multi-frame file states each thing for the frame, or for all frames, in a sequence of its own. */
function sliceOf(instance: Instance, pixels: Pixels, dataSet: DataSet, frame: number): Slice {
  const item = (from: DataSet | undefined, tag: string, at = 0): DataSet | undefined =>
    from?.elements[tag]?.items?.[at]?.dataSet;
  const holder = (group: string): DataSet =>
    item(item(dataSet, 'x52009230', frame), group) ?? item(item(dataSet, 'x52009229'), group) ?? dataSet;
  const text = (group: string, tag: string): string => textOf(holder(group), tag);
  const [x, y, z] = numbersOf(text('x00209113', 'x00200032'));
  const [measures, scaling, content] = ['x00289110', 'x00289145', 'x00209111'];
  const first = (group: string, tag: string): number | undefined => numbersOf(text(group, tag))[0];
  const bytesOf = (group: string, tag: string): string => {
    const { dataOffset = 0, length = 0 } = holder(group).elements[tag] ?? {};
    return dataSet.byteArray.subarray(dataOffset, dataOffset + Math.min(length, 8)).join();
  };
  return {
    instance,
    pixels,
    frame,
    position: [x, y, z],
    plane: [...numbersOf(text('x00209116', 'x00200037')), ...numbersOf(text(measures, 'x00280030'))],
    thicknessMm: Math.abs(first(measures, 'x00180088') || first(measures, 'x00180050') || 1),
    slope: first(scaling, 'x00281053') ?? 1,
    intercept: first(scaling, 'x00281052') ?? 0,
    variant: [
      instance.imageType,
      textOf(dataSet, 'x00180086') + bytesOf('x00189114', 'x00189082'),
      textOf(dataSet, 'x00200100') + bytesOf(content, 'x00209128'),
      text(content, 'x00209056'),
      textOf(dataSet, 'x00200012'),
    ],
  };
}

const mustHaveSlices = ({ sopClass }: ParsedFile): boolean => !sopClass || sliceClasses.test(sopClass);

function addSlices(instance: Instance, file: ParsedFile): void {
  const { body, dataSet } = file;
  instance.other = otherModalities.get(instance.modality);
  if (instance.other) return;
  if (!dataSet?.elements[pixelDataTag]) {
    if (mustHaveSlices(file)) instance.fault = 'has no pixel data: it is truncated or damaged; copy it again';
    else instance.other = 'a document, not an image';
    return;
  }
  if (shortOf(dataSet, 'x00280002') > 1 || textOf(dataSet, 'x00280004') === 'PALETTE COLOR')
    instance.other = 'a colour picture';
  else if (instance.imageType.includes('MOSAIC'))
    instance.other = 'a mosaic of slices, as in diffusion or functional MRI, which is not read';
  if (instance.other) return;
  const pixels = pixelsOf(body, dataSet);
  instance.fault = pixelFault(pixels, dataSet);
  if (instance.fault) return;
  const hasFramePlaces = pixels.frames === 1 || pixels.frames === dataSet.elements.x52009230?.items?.length;
  const slices = Array.from({ length: hasFramePlaces ? pixels.frames : 0 }, (_, frame) =>
    sliceOf(instance, pixels, dataSet, frame),
  );
  const isPlaced = ({ position, plane }: Slice): boolean =>
    plane.length === 8 && [...position, ...plane].every(Number.isFinite);
  if (!hasFramePlaces || !slices.every(isPlaced)) {
    if (mustHaveSlices(file)) instance.fault = 'lacks a valid position, orientation or pixel spacing';
    else instance.other = 'a picture with no position in the patient';
  } else if (!slices.every(({ slope, intercept }) => Number.isFinite(slope + intercept))) {
    instance.fault = 'is damaged: its rescale slope or intercept is not a number';
  } else slices.forEach((slice) => instance.slices.push(slice));
}

export function instanceOf(file: ParsedFile): Instance {
  const decoder = decoderOf(file.dataSet);
  const text = (tag: string): string => textOf(file.dataSet, tag, decoder);
  const [name, id, birthDate, accession] = ['x00100010', 'x00100020', 'x00100030', 'x00080050'].map(text);
  const instance: Instance = {
    source: file.body.source,
    uid: text('x00080018'),
    patientKey: id || name + birthDate,
    identifiers: [...name.split(/[^\p{L}\p{M}\p{N}]+/u), id, birthDate, accession].filter(
      ({ length }) => length > 1,
    ),
    studyUid: text('x0020000d'),
    seriesUid: text('x0020000e'),
    seriesNumber: numbersOf(text('x00200011'))[0],
    modality: text('x00080060').replace(/[^A-Z]/g, ''),
    description: text('x0008103e') || text('x00181030'),
    imageType: text('x00080008').toUpperCase(),
    acquisitionTime: text('x00080032') || text('x0008002a').slice(8),
    frames: Number(text('x00280008')) || 1,
    isCutShort: !text('x0020000e') && !file.dataSet?.elements[pixelDataTag] && mustHaveSlices(file),
    slices: [],
  };
  addSlices(instance, file);
  return instance;
}
