// What the header of a Segmentation or an RT Structure Set says.
import type { DataSet } from 'dicom-parser';
import { withoutIdentifiers } from '../identifiers.js';
import type { DicomLabels } from '../summary.js';
import { binaryNumberOf, decoderOf, itemsOf, shortOf, textOf } from '../tags.js';

export interface StatedSegment {
  readonly number: number;
  readonly name: string;
  readonly frameUid: string;
  readonly isAutomatic: boolean;
}

const uidsOf = (items: DataSet[], tag: string): string[] => [
  ...new Set(items.flatMap((item) => textOf(item, tag) || [])),
];

/** Reads segment names, masking the patient's identifiers. A name that is just a surname (Colon) stays. */
function namer(dataSet: DataSet): (item: DataSet, tag: string) => string {
  const decoder = decoderOf(dataSet);
  const [name, ...numbers] = ['x00100010', 'x00100020', 'x00100030'].map((tag) =>
    textOf(dataSet, tag, decoder),
  );
  const known = [...name.split(/[\^=]/), ...numbers].filter(({ length }) => length > 2);
  return (item, tag) => {
    const text = textOf(item, tag, decoder).normalize();
    const identifiers = known.filter((one) => /\d/.test(one) || one.toLowerCase() !== text.toLowerCase());
    return withoutIdentifiers(text, { identifiers }, { wholeWords: true });
  };
}

export function statedSegments(dataSet: DataSet): StatedSegment[] {
  const nameOf = namer(dataSet);
  const background = binaryNumberOf(dataSet, 'x00280120', 'uint16') ?? 0;
  const isLabelMap = textOf(dataSet, 'x00620001') === 'LABELMAP';
  const segments = itemsOf(dataSet, 'x00620002').map((item) => ({
    number: shortOf(item, 'x00620004'),
    name: nameOf(item, 'x00620005') || nameOf(itemsOf(item, 'x0062000f')[0] ?? item, 'x00080104'),
    frameUid: textOf(dataSet, 'x00200052'),
    isAutomatic: textOf(item, 'x00620008') === 'AUTOMATIC',
  }));
  const regions = itemsOf(dataSet, 'x30060020').map((item) => ({
    number: Number(textOf(item, 'x30060022')),
    name: nameOf(item, 'x30060026'),
    frameUid: textOf(item, 'x30060024'),
    isAutomatic: textOf(item, 'x30060036') === 'AUTOMATIC',
  }));
  return [...segments.filter(({ number }) => !isLabelMap || number !== background), ...regions].map(
    (one) => ({
      ...one,
      name: one.name || `Segment_${one.number}`,
    }),
  );
}

export function labelsOf(dataSet: DataSet): DicomLabels {
  const segments = statedSegments(dataSet);
  const contoured = itemsOf(dataSet, 'x30060010', 'x30060012', 'x30060014');
  // Per-frame references come first: they tell a series' volumes apart, which its full list cannot.
  const images = [
    itemsOf(dataSet, 'x52009230', 'x00089124', 'x00082112'),
    itemsOf(dataSet, 'x52009229', 'x00089124', 'x00082112'),
    itemsOf(dataSet, 'x00081115', 'x0008114a'),
    contoured.flatMap((series) => itemsOf(series, 'x30060016')),
    itemsOf(dataSet, 'x30060039', 'x30060040', 'x30060016'),
  ];
  const series = [
    ...itemsOf(dataSet, 'x00081115'),
    ...itemsOf(dataSet, 'x00081200', 'x00081115'),
    ...contoured,
  ];
  return {
    modality: textOf(dataSet, 'x00080060'),
    names: segments.map(({ name }) => name),
    isAutomatic: segments.every(({ isAutomatic }) => isAutomatic),
    frameUids: [...new Set(segments.flatMap(({ frameUid }) => frameUid || []))],
    seriesUids: uidsOf(series, 'x0020000e'),
    imageUids: uidsOf(images.find(({ length }) => length > 0) ?? [], 'x00081155'),
  };
}
