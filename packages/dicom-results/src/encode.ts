import { type LabelMap, TomokitError, reorientLike } from '@tomokit/volume';
import { checkLabelMap, checkList, checkOptions, groupBy, wrongArgument } from '@tomokit/volume/internal';
import type { DicomSource } from '@tomokit/volume-io/dicom';
import { fitted } from './codes.js';
import { newUid } from './common.js';
import { framesByLabel, pixelData } from './frames.js';
import { encodeFile } from './part10.js';
import { type Algorithm, type Region, type Tracked, labelsOf } from './regions.js';
import { reportOf } from './report.js';
import { segmentationOf } from './segmentation.js';
import { termsOfName } from './terms.js';

/** The options of `encodeDicomResults`. */
export interface DicomResultsOptions {
  /** One for each label of the map. */
  readonly regions: readonly Region[];
  readonly algorithm: Algorithm;
}

/** Two DICOM files as iterables of bytes. Pass each to `writeFile`, or to `new Blob([...pieces])`. */
export interface DicomResults {
  readonly segmentation: Iterable<Uint8Array>;
  readonly report: Iterable<Uint8Array>;
}

function checkArguments(source: DicomSource, labels: LabelMap, options: DicomResultsOptions): void {
  if (!source?.slices)
    throw wrongArgument(source, 'the source', 'the headers of a DICOM scan', {
      path: 'read it with readDicomSource',
    });
  checkLabelMap(labels, 'the labels');
  checkOptions(options, '{ regions, algorithm }');
  const { regions, algorithm } = options;
  checkList(regions, 'the regions');
  const texts = [algorithm?.name, algorithm?.version, ...regions.map((region) => region?.name)];
  if (!texts.every((text) => typeof text === 'string' && fitted(text)))
    throw new TomokitError('bad-argument', 'each region has a name, and the algorithm a name and a version');
  if (
    new Set(regions.map((region) => `${labelsOf(region).join()} ${region.labels && region.name}`)).size <
    regions.length
  )
    throw new TomokitError('bad-argument', 'two regions have the same label');
}

/**
 * Encodes a label map as a binary DICOM Segmentation and a measurement report (TID 1500), in the source's
 * study and on its slices. Both identify the patient. `labels` is on the source's grid, in any axis order.
 * Regions with voxels become segments, numbered in order from 1; with none, one blank frame is written.
 */
export function encodeDicomResults(
  source: DicomSource,
  labels: LabelMap,
  options: DicomResultsOptions,
): DicomResults {
  checkArguments(source, labels, options);
  const { algorithm } = options;
  const framesOf = framesByLabel(reorientLike(labels, source), source);
  const unnamed = [...framesOf.keys()].filter(
    (label) => !options.regions.some((one) => labelsOf(one).includes(label)),
  );
  if (unnamed.length > 0) throw new TomokitError('bad-argument', `no region names label ${unnamed[0]}`);
  let count = 0;
  const regions = options.regions.map((region): Tracked => ({
    ...region,
    terms: region.terms ?? termsOfName(region.name),
    uid: newUid(),
    segment: labelsOf(region).some((label) => framesOf.get(label)?.length) ? ++count : undefined,
  }));
  const segments = regions.filter(({ segment }) => segment);
  const frames = segments.flatMap((region) =>
    groupBy(
      labelsOf(region).flatMap((label) => framesOf.get(label) ?? []),
      ({ slice }) => `${slice}`,
    )
      .map((same) => ({
        segment: region.segment!,
        slice: same[0].slice,
        runs: same.length > 1 ? same.flatMap(({ runs }) => runs) : same[0].runs,
      }))
      .sort((a, b) => a.slice - b.slice),
  );
  if (count === 0) {
    segments.push(regions[0] ?? { label: 1, name: 'nothing found', terms: termsOfName(''), uid: newUid() });
    frames.push({ segment: 1, slice: 0, runs: [] });
  }
  const pixels = pixelData(frames, source.size[0] * source.size[1]);
  const segmentation = segmentationOf(source, segments, frames, algorithm);
  const reported = regions.filter(({ segment, centre }) => segment ?? centre);
  const [head, report] = [segmentation, reportOf(source, reported, segmentation, algorithm)].map(encodeFile);
  return {
    segmentation: {
      *[Symbol.iterator]() {
        yield head;
        yield* pixels;
      },
    },
    report: [report],
  };
}
