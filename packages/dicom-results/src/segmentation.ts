// The attributes of a binary Segmentation (PS3.3 A.51), less its pixels.
import { type Vec3, perAxis, spacingMm } from '@tomokit/volume';
import type { DicomSource } from '@tomokit/volume-io/dicom';
import { colourOf, dot, unitNormal } from '@tomokit/volume-io/internal';
import { cielabOf } from './cielab.js';
import { codeItem, dcm, fitted } from './codes.js';
import { imageLink, newInstance, newUid, notice, seriesLinks, textIn } from './common.js';
import type { Frame } from './frames.js';
import type { Attributes } from './part10.js';
import { type Algorithm, type Tracked, labelsOf } from './regions.js';

function segmentItem(region: Tracked, index: number, algorithm: Algorithm): Attributes {
  const { label, name, uid, terms, colour = colourOf(label).map(Number) as unknown as Vec3 } = region;
  const { category, type, site, side } = terms;
  const sideItem = side && codeItem(side);
  return {
    SegmentNumber: index + 1,
    SegmentLabel: fitted(name),
    TrackingID: fitted(name),
    TrackingUID: uid,
    SegmentAlgorithmType: 'AUTOMATIC',
    SegmentAlgorithmName: fitted(algorithm.name),
    SegmentationAlgorithmIdentificationSequence: {
      AlgorithmFamilyCodeSequence: codeItem(dcm('123110', 'Artificial Intelligence')),
      AlgorithmName: fitted(algorithm.name),
      AlgorithmVersion: fitted(algorithm.version),
    },
    RecommendedDisplayCIELabValue: cielabOf(colour),
    SegmentedPropertyCategoryCodeSequence: codeItem(category),
    SegmentedPropertyTypeCodeSequence: {
      ...codeItem(type),
      SegmentedPropertyTypeModifierCodeSequence: site ? undefined : sideItem,
    },
    AnatomicRegionSequence: site && { ...codeItem(site), AnatomicRegionModifierSequence: sideItem },
  };
}

/** Pixel measures: one item for even slices, else one each, with thicknesses that keep volumes right. */
function measuresOf({ slices, orientation, pixelSpacingMm, affine, size }: DicomSource): Attributes[] {
  const normal = unitNormal(
    perAxis((i) => orientation[i]),
    perAxis((i) => orientation[3 + i]),
  );
  const depths = slices.map(({ position }) => dot(position, normal));
  const rounded = (mm: number): number => Number(mm.toPrecision(8));
  const stepOver = (from: number, to: number): number => rounded((depths[to] - depths[from]) / (to - from));
  const last = slices.length - 1;
  if (size[2] === slices.length) {
    const stepMm = last > 0 ? stepOver(0, last) : spacingMm(affine)[2];
    return [{ PixelSpacing: pixelSpacingMm, SliceThickness: stepMm, SpacingBetweenSlices: stepMm }];
  }
  return slices.map((_, i) => ({
    PixelSpacing: pixelSpacingMm,
    SliceThickness: stepOver(Math.max(0, i - 1), Math.min(last, i + 1)),
  }));
}

/** What is derived from a lossy image counts as lossy too. */
function lossOf(source: DicomSource): Attributes {
  if (textIn(source, '00282110') !== '01') return { LossyImageCompression: '00' };
  const [ratio, method] = ['00282112', '00282114'].map(
    (tag) => textIn(source, tag).match(/[^\\]+/g) ?? undefined,
  );
  return {
    LossyImageCompression: '01',
    LossyImageCompressionRatio: ratio,
    LossyImageCompressionMethod: method,
  };
}

export function segmentationOf(
  source: DicomSource,
  segments: readonly Tracked[],
  frames: readonly Frame[],
  algorithm: Algorithm,
): Attributes {
  const organisation = { DimensionOrganizationUID: newUid() };
  const measures = measuresOf(source);
  const held = segments.flatMap(labelsOf);
  // DimensionIndexValues number only the slice positions that have a frame.
  const used = [...new Set(frames.map(({ slice }) => slice))].sort((a, b) => a - b);
  const derivation = codeItem(dcm('113076', 'Segmentation'));
  const purpose = codeItem(dcm('121322', 'Source image for image processing operation'));
  const frameItem = ({ segment, slice: index }: Frame): Attributes => {
    const slice = source.slices[index];
    return {
      DerivationImageSequence: {
        DerivationCodeSequence: derivation,
        SourceImageSequence: {
          ...imageLink(slice),
          ReferencedFrameNumber: slice.frame,
          SpatialLocationsPreserved: 'YES',
          PurposeOfReferenceCodeSequence: purpose,
        },
      },
      FrameContentSequence: { DimensionIndexValues: [segment, used.indexOf(index) + 1] },
      PlanePositionSequence: { ImagePositionPatient: slice.position },
      PixelMeasuresSequence: measures.length > 1 ? measures[index] : undefined,
      SegmentIdentificationSequence: { ReferencedSegmentNumber: segment },
    };
  };
  return {
    ...newInstance(source, algorithm, 9000),
    SOPClassUID: '1.2.840.10008.5.1.4.1.1.66.4',
    Modality: 'SEG',
    SeriesDescription: 'tomokit segmentation (research, unverified)',
    FrameOfReferenceUID: source.frameUid || newUid(),
    PositionReferenceIndicator: textIn(source, '00201040'),
    ImageType: ['DERIVED', 'PRIMARY'],
    ContentQualification: 'RESEARCH',
    ContentLabel: 'RESEARCH',
    ContentDescription: notice,
    ContentCreatorName: '',
    ReferencedSeriesSequence: seriesLinks(source, 'ReferencedInstanceSequence'),
    ...{ SamplesPerPixel: 1, PhotometricInterpretation: 'MONOCHROME2', PixelRepresentation: 0 },
    ...{ BitsAllocated: 1, BitsStored: 1, HighBit: 0 },
    ...{ Columns: source.size[0], Rows: source.size[1], NumberOfFrames: frames.length },
    ...lossOf(source),
    SegmentationType: 'BINARY',
    SegmentsOverlap: new Set(held).size < held.length ? 'YES' : 'NO',
    SegmentSequence: segments.map((region, index) => segmentItem(region, index, algorithm)),
    DimensionOrganizationSequence: organisation,
    DimensionIndexSequence: [
      { ...organisation, DimensionIndexPointer: 0x0062000b, FunctionalGroupPointer: 0x0062000a },
      { ...organisation, DimensionIndexPointer: 0x00200032, FunctionalGroupPointer: 0x00209113 },
    ],
    SharedFunctionalGroupsSequence: {
      PlaneOrientationSequence: { ImageOrientationPatient: source.orientation },
      PixelMeasuresSequence: measures.length > 1 ? undefined : measures[0],
    },
    PerFrameFunctionalGroupsSequence: frames.map(frameItem),
  };
}
