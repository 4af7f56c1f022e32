import { type Finding, TomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { DataSet } from 'dicom-parser';
import { labelsOf } from './labels/header.js';
import { type ParsedFile, pixelDataTag } from './parse.js';
import { pixelFault, pixelsOf } from './pixels.js';
import { type Instance, type Slice, sliceOf } from './slice.js';
import { decoderOf, numbersOf, shortOf, textOf } from './tags.js';

/** CT, MR and PET images, of one frame or many. */
const sliceClasses = /^1\.2\.840\.10008\.5\.1\.4\.1\.1\.(2(\.[12])?|4(\.[14])?|128(\.1)?|130)$/;

const otherModalities = new Map([
  ['SEG', 'a DICOM segmentation, which holds labels and is no scan'],
  ['RTSTRUCT', 'a set of contours, which holds labels and is no scan'],
  ['RTDOSE', 'a dose map'],
]);

const directoryClass = '1.2.840.10008.1.3.10';

/** A file's name may be the patient's, so a message gives its instance number. */
export function instanceFault({ number, frames, source }: Instance, fault: string): TomokitError {
  const isSlice = Number.isInteger(number) && frames === 1;
  const subject = isSlice ? `the file of slice ${number}` : `a DICOM file of ${source.length} bytes`;
  return new TomokitError('bad-input', `${subject} ${fault}`);
}

/** Warnings about header facts that a volume cannot record: inversion, units and animal orientation. */
function findingsOf(dataSet: DataSet | undefined, modality: string): Finding[] {
  const unit = textOf(dataSet, 'x00281054').toUpperCase();
  return [
    textOf(dataSet, 'x00280004') === 'MONOCHROME1' &&
      warning(
        'inverted',
        'the header says that low values are bright (MONOCHROME1); they are read as stored',
      ),
    modality === 'CT' &&
      /^(OD|MGML|Z_EFF|EDW?|PCT|HU_MOD)$/.test(unit) &&
      warning('not-hounsfield', `the header gives the values' unit as ${unit}, not as Hounsfield units`),
    textOf(dataSet, 'x00102210') === 'QUADRUPED' &&
      warning('quadruped', "the header's directions are a four-legged animal's; they are read as a person's"),
  ].filter((finding) => finding !== false);
}

/** Which of position, orientation and pixel spacing a slice lacks, if any. */
function lacking({ position, plane }: Slice): string | undefined {
  if (!position.every(Number.isFinite)) return 'position';
  if (plane.length !== 8 || !plane.slice(0, 6).every(Number.isFinite)) return 'orientation';
  return plane.every(Number.isFinite) ? undefined : 'pixel spacing';
}

const mustHaveSlices = ({ sopClass }: ParsedFile): boolean => !sopClass || sliceClasses.test(sopClass);

function addSlices(instance: Instance, file: ParsedFile): void {
  const { body, dataSet } = file;
  instance.other = otherModalities.get(instance.modality);
  if (instance.other) return;
  if (!dataSet?.elements[pixelDataTag]) {
    if (dataSet?.elements.x7fe00008 ?? dataSet?.elements.x7fe00009)
      instance.other = 'a map with floating-point pixels, which is not read; export it as NIfTI or NRRD';
    else if (file.sopClass === directoryClass)
      instance.other = "an export's directory; name its folder instead";
    else if (mustHaveSlices(file))
      instance.fault = 'has no pixel data: it is truncated or damaged; copy it again';
    else instance.other = 'a document, not an image';
    return;
  }
  if (shortOf(dataSet, 'x00280002') > 1 || textOf(dataSet, 'x00280004') === 'PALETTE COLOR')
    instance.other = 'a colour picture';
  else if (instance.imageType.includes('MOSAIC'))
    instance.other =
      'a mosaic of slices, as in diffusion or functional MRI, which is not read; convert it with dcm2niix';
  if (instance.other) return;
  const pixels = pixelsOf(body, dataSet);
  instance.fault = pixelFault(pixels, dataSet);
  if (instance.fault) return;
  const hasFramePlaces = pixels.frames === 1 || pixels.frames === dataSet.elements.x52009230?.items?.length;
  const slices = Array.from({ length: hasFramePlaces ? pixels.frames : 0 }, (_, frame) =>
    sliceOf(instance, pixels, dataSet, frame),
  );
  const lacks = hasFramePlaces
    ? slices.map(lacking).find(Boolean)
    : `position for each of its ${pixels.frames} frames`;
  if (lacks) {
    instance.isUnplaced = true;
    if (mustHaveSlices(file)) instance.fault = `lacks a valid ${lacks}; export the series again with it`;
    else instance.other = 'a picture with no position in the patient';
  } else if (!slices.every(({ slope, intercept }) => Number.isFinite(slope + intercept))) {
    instance.fault = 'is damaged: its rescale slope or intercept is not a number';
  } else slices.forEach((slice) => instance.slices.push(slice));
}

export function instanceOf(file: ParsedFile): Instance {
  const decoder = decoderOf(file.dataSet);
  const text = (tag: string): string => textOf(file.dataSet, tag, decoder);
  const [name, id, birthDate, accession] = ['x00100010', 'x00100020', 'x00100030', 'x00080050'].map(text);
  const modality = text('x00080060').replace(/[^A-Z]/g, '');
  const instance: Instance = {
    source: file.body.source,
    uid: text('x00080018'),
    number: numbersOf(text('x00200013')).find(Number.isFinite),
    patientKey: id || name + birthDate,
    identifiers: [...name.split(/[^\p{L}\p{M}\p{N}]+/u), id, birthDate, accession].filter(
      ({ length }) => length > 1,
    ),
    studyUid: text('x0020000d'),
    seriesUid: text('x0020000e'),
    frameUid: text('x00200052'),
    sopClass: file.sopClass ?? '',
    labels: /^(SEG|RTSTRUCT)$/.test(modality) ? labelsOf(file.dataSet!) : undefined,
    seriesNumber: numbersOf(text('x00200011')).find(Number.isFinite),
    modality,
    description: text('x0008103e') || text('x00181030'),
    imageType: text('x00080008').toUpperCase(),
    acquisitionTime: text('x00080032') || text('x0008002a').slice(8),
    frames: Number(text('x00280008')) || 1,
    isCutShort: !text('x0020000e') && !file.dataSet?.elements[pixelDataTag] && mustHaveSlices(file),
    slices: [],
    findings: findingsOf(file.dataSet, modality),
  };
  addSlices(instance, file);
  return instance;
}
