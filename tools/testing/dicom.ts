import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const dictionary = {
  characterSet: [0x00080005, 'CS'],
  imageType: [0x00080008, 'CS'],
  sopClass: [0x00080016, 'UI'],
  uid: [0x00080018, 'UI'],
  time: [0x00080032, 'TM'],
  modality: [0x00080060, 'CS'],
  maker: [0x00080070, 'LO'],
  description: [0x0008103e, 'LO'],
  name: [0x00100010, 'PN'],
  id: [0x00100020, 'LO'],
  birthDate: [0x00100030, 'DA'],
  thickness: [0x00180050, 'DS'],
  echoTime: [0x00180081, 'DS'],
  echo: [0x00180086, 'IS'],
  study: [0x0020000d, 'UI'],
  series: [0x0020000e, 'UI'],
  number: [0x00200011, 'IS'],
  acquisition: [0x00200012, 'IS'],
  instance: [0x00200013, 'IS'],
  position: [0x00200032, 'DS'],
  orientation: [0x00200037, 'DS'],
  samples: [0x00280002, 'US'],
  photometric: [0x00280004, 'CS'],
  frames: [0x00280008, 'IS'],
  rows: [0x00280010, 'US'],
  columns: [0x00280011, 'US'],
  spacing: [0x00280030, 'DS'],
  bits: [0x00280100, 'US'],
  bitsStored: [0x00280101, 'US'],
  highBit: [0x00280102, 'US'],
  signed: [0x00280103, 'US'],
  padding: [0x00280120, 'US'],
  paddingEnd: [0x00280121, 'US'],
  intercept: [0x00281052, 'DS'],
  slope: [0x00281053, 'DS'],
  frameType: [0x00089007, 'CS'],
  component: [0x00089208, 'CS'],
  mrFrameGroup: [0x00189226, 'SQ'],
  positionGroup: [0x00209113, 'SQ'],
  geCreator: [0x00430010, 'LO'],
  geComponent: [0x0043102f, 'US'],
  icon: [0x00880200, 'SQ'],
  frameGroups: [0x52009230, 'SQ'],
  sharedGroups: [0x52009229, 'SQ'],
  orientationGroup: [0x00209116, 'SQ'],
  measuresGroup: [0x00289110, 'SQ'],
  frameOfReference: [0x00200052, 'UI'],
  seriesLinks: [0x00081115, 'SQ'],
  imageLinks: [0x0008114a, 'SQ'],
  linkedUid: [0x00081155, 'UI'],
  segmentationType: [0x00620001, 'CS'],
  segments: [0x00620002, 'SQ'],
  segmentNumber: [0x00620004, 'US'],
  segmentName: [0x00620005, 'LO'],
  algorithm: [0x00620008, 'CS'],
  segmentGroup: [0x0062000a, 'SQ'],
  segment: [0x0062000b, 'US'],
  mostFraction: [0x0062000e, 'US'],
  frameLinks: [0x30060010, 'SQ'],
  studyLinks: [0x30060012, 'SQ'],
  contouredSeries: [0x30060014, 'SQ'],
  regions: [0x30060020, 'SQ'],
  regionNumber: [0x30060022, 'IS'],
  regionFrame: [0x30060024, 'UI'],
  regionName: [0x30060026, 'LO'],
  regionContours: [0x30060039, 'SQ'],
  contours: [0x30060040, 'SQ'],
  contourType: [0x30060042, 'CS'],
  points: [0x30060050, 'DS'],
  region: [0x30060084, 'IS'],
  pixels: [0x7fe00010, 'OW'],
};

const defaults = {
  imageType: ['ORIGINAL', 'PRIMARY', 'AXIAL'],
  sopClass: '1.2.840.10008.5.1.4.1.1.2',
  modality: 'CT',
  name: 'Quixote^Jane',
  id: 'MRN0042',
  study: '2.25.1',
  number: 2,
  orientation: [1, 0, 0, 0, 1, 0],
  rows: 2,
  columns: 3,
  spacing: [0.8, 0.5],
  bits: 16,
  signed: 1,
};

function valueBytes(type, value, implicit) {
  if (type === 'SQ')
    return Buffer.concat(value.map((item) => element([0xfffee000, 'OB'], elements(item, implicit), true)));
  if (Buffer.isBuffer(value)) return value;
  if (type === 'US' || type === 'OW')
    return Buffer.from(Uint16Array.from(type === 'US' ? [value] : value).buffer);
  const text = [value].flat().join('\\');
  return Buffer.from(text.length % 2 ? text + (type === 'UI' ? '\0' : ' ') : text, 'latin1');
}

function element([tag, type], value, implicit = false) {
  const bytes = valueBytes(type, value, implicit);
  const isLong = type === 'OW' || type === 'SQ';
  const head = Buffer.alloc(isLong && !implicit ? 12 : 8);
  head.writeUInt16LE(tag >>> 16, 0);
  head.writeUInt16LE(tag & 0xffff, 2);
  if (!implicit) head.write(type, 4);
  if (isLong || implicit) head.writeUInt32LE(bytes.length, head.length - 4);
  else head.writeUInt16LE(bytes.length, 6);
  return Buffer.concat([head, bytes]);
}

function elements(fields, implicit) {
  const given = Object.entries(dictionary).filter(([key]) => fields[key] !== undefined);
  given.sort(([, [a]], [, [b]]) => a - b);
  return Buffer.concat(given.map(([key, tag]) => element(tag, fields[key], implicit)));
}

/** Synthetic axial slices of 3×2 pixels at these heights. A pixel is ten times its height, plus its index. */
export function dicomSlices(heights: number[], fields: object | ((z: number, i: number) => object) = {}) {
  return heights.map((z, i) => {
    const given = { ...defaults, ...(typeof fields === 'function' ? fields(z, i) : fields) };
    const series = `${given.study}.${given.number}`;
    const pixels = [0, 1, 2, 3, 4, 5].map((at) => Math.round(10 * z) + at);
    const all = { series, uid: `${series}.${i}`, position: [-5, 7, z], pixels, ...given };
    return Buffer.concat([
      Buffer.alloc(128),
      Buffer.from('DICM'),
      element([0x00020010, 'UI'], all.syntax ?? '1.2.840.10008.1.2.1'),
      elements(all, all.implicit),
    ]);
  });
}

/**
 * A Segmentation of the default `dicomSlices`, whose frames are a segment's number, a height and six values. They are
 * bits, unless `fields` give another type.
 */
export function dicomSegmentation(names: string[], frames: [number, number, number[]][], fields = {}) {
  const { bits = 1, corner = [-5, 7], algorithm = 'MANUAL' } = fields;
  const values = frames.flatMap(([, , pixels]) => pixels);
  const pixels = Buffer.alloc(2 * Math.ceil((values.length * bits) / 16));
  values.forEach((value, at) => (pixels[(at * bits) >> 3] |= value << ((at * bits) & 7)));
  return dicomSlices([0], {
    ...{ sopClass: '1.2.840.10008.5.1.4.1.1.66.4', modality: 'SEG', number: 90, position: undefined },
    ...{ bits, signed: 0, pixels, frames: frames.length, segmentationType: 'BINARY' },
    seriesLinks: [{ series: '2.25.1.2' }],
    segments: names.map((segmentName, i) => ({ segmentNumber: i + 1, segmentName, algorithm })),
    frameGroups: frames.map(([segment, z]) => ({
      positionGroup: [{ position: [...corner, z] }],
      segmentGroup: [{ segment }],
    })),
    ...fields,
  })[0];
}

/** An RT Structure Set of the default `dicomSlices`. Each region is a list of contours, whose points are in LPS. */
export function dicomStructureSet(regions: Record<string, number[][][]>, fields = {}) {
  const { frameOfReference: regionFrame } = fields;
  return dicomSlices([0], {
    ...{ sopClass: '1.2.840.10008.5.1.4.1.1.481.3', modality: 'RTSTRUCT', number: 91, pixels: undefined },
    frameLinks: [{ studyLinks: [{ contouredSeries: [{ series: '2.25.1.2' }] }] }],
    regions: Object.keys(regions).map((regionName, i) => ({ regionNumber: i, regionName, regionFrame })),
    regionContours: Object.values(regions).map((contours, region) => ({
      region,
      contours: contours.map((points) => ({
        contourType: points.length > 1 ? 'CLOSED_PLANAR' : 'POINT',
        points: points.flat(),
      })),
    })),
    ...fields,
  })[0];
}

/** Saves files as `IM1`, `IM2` and so on, and gives the folder. */
export function saveDicom(folder: string, files: Uint8Array[]) {
  mkdirSync(folder, { recursive: true });
  files.forEach((bytes, i) => writeFileSync(join(folder, `IM${i + 1}`), bytes));
  return folder;
}
