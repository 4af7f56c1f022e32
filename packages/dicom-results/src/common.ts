// The patient, study and equipment attributes that the Segmentation and the report share.
import { groupBy } from '@tomokit/volume/internal';
import type { DicomSource, SourceSlice } from '@tomokit/volume-io/dicom';
import { fitted } from './codes.js';
import { type Attributes, decodeText } from './part10.js';
import type { Algorithm } from './regions.js';

export const notice = 'For research only, not for clinical use. Unverified.';

/** Type 2 attributes: they must be present, but may be empty. */
const required = {
  StudyDate: '00080020',
  StudyTime: '00080030',
  AccessionNumber: '00080050',
  ReferringPhysicianName: '00080090',
  PatientName: '00100010',
  PatientID: '00100020',
  PatientBirthDate: '00100030',
  PatientSex: '00100040',
  StudyID: '00200010',
};
const optional = { StudyDescription: '00081030', IssuerOfPatientID: '00100021', PatientAge: '00101010' };

/** Valid formats. Anonymisers put words such as REMOVED here, for which a PACS may refuse the file. */
const forms: Record<string, RegExp> = {
  StudyDate: /^\d{8}$/,
  StudyTime: /^(\d\d){1,3}(\.\d{1,6})?$/,
  PatientBirthDate: /^\d{8}$/,
  PatientSex: /^[MFO]$/,
  PatientAge: /^\d{3}[DWMY]$/,
};

export const newUid = (): string => `2.25.${BigInt(`0x${crypto.randomUUID().replaceAll('-', '')}`)}`;

export function textIn({ attributes }: DicomSource, tag: string, isName = false): string {
  const read = (at: string, declared: string): string =>
    decodeText(attributes[at] ?? new Uint8Array(), declared, isName).replace(/[\0 ]+$/, '');
  return read(tag, read('00080005', ''));
}

/** DICOM's dates and times are local. */
function now(): [date: string, time: string] {
  const local = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset());
  const digits = local.toISOString().replace(/\D/g, '');
  return [digits.slice(0, 8), digits.slice(8, 14)];
}

/** The attributes of a new series in the source's study, numbered `offset` plus the source's number. */
export function newInstance(source: DicomSource, algorithm: Algorithm, offset: number): Attributes {
  const copied = (tags: Record<string, string>) =>
    Object.entries(tags).map(([key, tag]) => {
      const text = textIn(source, tag, key.endsWith('Name'));
      return [key, forms[key]?.test(text) === false ? '' : text] as const;
    });
  const [date, time] = now();
  return {
    SpecificCharacterSet: 'ISO_IR 192',
    ...Object.fromEntries([...copied(required), ...copied(optional).filter(([, text]) => text)]),
    ...(textIn(source, '00120062') === 'YES' && {
      PatientIdentityRemoved: 'YES',
      DeidentificationMethod: (textIn(source, '00120063') || 'As in the source images').split('\\'),
    }),
    StudyInstanceUID: source.studyUid,
    SeriesInstanceUID: newUid(),
    SOPInstanceUID: newUid(),
    SeriesNumber: offset + ((parseInt(textIn(source, '00200011')) || 0) % 1000),
    InstanceNumber: 1,
    ...{ SeriesDate: date, SeriesTime: time, ContentDate: date, ContentTime: time },
    Manufacturer: 'tomokit',
    ManufacturerModelName: fitted(algorithm.name),
    DeviceSerialNumber: 'none',
    SoftwareVersions: fitted(algorithm.version),
  };
}

export const imageLink = ({ sopClassUid, sopInstanceUid }: SourceSlice): Attributes => ({
  ReferencedSOPClassUID: sopClassUid,
  ReferencedSOPInstanceUID: sopInstanceUid,
});

/** References to the source's images, under `list`, by series. An anonymiser may have made several. */
export const seriesLinks = ({ slices }: DicomSource, list: string): Attributes[] =>
  groupBy(slices, ({ seriesUid }) => seriesUid).map((series) => ({
    SeriesInstanceUID: series[0].seriesUid,
    [list]: groupBy(series, ({ sopInstanceUid }) => sopInstanceUid).map(([first]) => imageLink(first)),
  }));
