// The attributes of a measurement report: a Comprehensive 3D SR that follows TID 1500 (PS3.16).
import type { WorldPoint } from '@tomokit/volume';
import type { DicomSource } from '@tomokit/volume-io/dicom';
import { toRas } from '@tomokit/volume-io/internal';
import { type Code, codeItem, dcm, ownScheme, sct } from './codes.js';
import { imageLink, newInstance, notice, seriesLinks } from './common.js';
import type { Attributes } from './part10.js';
import type { Algorithm, Quantity, Tracked } from './regions.js';
import { groupBy } from '@tomokit/volume/internal';

type Child = Attributes | false | '' | undefined;

const [contains, modifier, context] = ['CONTAINS', 'HAS CONCEPT MOD', 'HAS OBS CONTEXT'];
const observerUid = '2.25.84127730659218443190576024471395826107';
const comment = dcm('121106', 'Comment');

function item(
  relation: string | undefined,
  type: string,
  name: Code | undefined,
  value: Attributes,
  ...all: Child[]
): Attributes {
  const children = all.filter(Boolean);
  return {
    RelationshipType: relation,
    ValueType: type,
    ConceptNameCodeSequence: name && codeItem(name),
    ...value,
    ContentSequence: children.length > 0 ? children : undefined,
  };
}

const coded = (relation: string, name: Code, value: Code, ...children: Child[]): Attributes =>
  item(relation, 'CODE', name, { ConceptCodeSequence: codeItem(value) }, ...children);
const text = (relation: string, name: Code, TextValue: string): Attributes =>
  item(relation, 'TEXT', name, { TextValue });
const uid = (relation: string, name: Code, UID: string): Attributes =>
  item(relation, 'UIDREF', name, { UID });
const container = (name: Code, ...children: Child[]): Attributes =>
  item(contains, 'CONTAINER', name, { ContinuityOfContent: 'SEPARATE' }, ...children);
const template = (TemplateIdentifier: string): Attributes => ({
  ContentTemplateSequence: { MappingResource: 'DCMR', TemplateIdentifier },
});

const coordinates = (points: readonly WorldPoint[], segmentation: Attributes): Attributes => ({
  GraphicType: points.length > 1 ? 'POLYLINE' : 'POINT',
  GraphicData: points.flatMap(toRas),
  ReferencedFrameOfReferenceUID: segmentation.FrameOfReferenceUID,
});

function numberItem({ name, value, unit, derivation, ends }: Quantity, segmentation: Attributes): Attributes {
  const measured = {
    NumericValue: Number(value.toPrecision(8)),
    FloatingPointValue: value,
    MeasurementUnitsCodeSequence: codeItem(unit),
  };
  return item(
    contains,
    'NUM',
    name,
    { MeasuredValueSequence: measured },
    derivation && coded(modifier, dcm('121401', 'Derivation'), derivation),
    ends &&
      item(
        'INFERRED FROM',
        'SCOORD3D',
        dcm('121112', 'Source of Measurement'),
        coordinates(ends, segmentation),
      ),
  );
}

const linkTo = ({ SOPClassUID, SOPInstanceUID }: Attributes): Attributes => ({
  ReferencedSOPClassUID: SOPClassUID,
  ReferencedSOPInstanceUID: SOPInstanceUID,
});

/** TID 1411 for a segment, and TID 1410 for a point. */
function groupOf(region: Tracked, source: DicomSource, segmentation: Attributes): Attributes {
  const { name, terms, segment, centre, quantities = [] } = region;
  const { category, type, side, site = side && type } = terms;
  const place = segment
    ? [
        item(contains, 'IMAGE', dcm('121191', 'Referenced Segment'), {
          ReferencedSOPSequence: { ...linkTo(segmentation), ReferencedSegmentNumber: segment },
        }),
        uid(contains, dcm('121232', 'Source series for segmentation'), source.slices[0].seriesUid),
      ]
    : [item(contains, 'SCOORD3D', dcm('111030', 'Image Region'), coordinates([centre!], segmentation))];
  const group = container(
    dcm('125007', 'Measurement Group'),
    text(context, dcm('112039', 'Tracking Identifier'), name),
    uid(context, dcm('112040', 'Tracking Unique Identifier'), region.uid),
    coded(contains, sct('276214006', 'Finding category'), category),
    coded(contains, dcm('121071', 'Finding'), type),
    ...place,
    site &&
      coded(
        modifier,
        sct('363698007', 'Finding Site'),
        site,
        side && coded(modifier, sct('272741003', 'Laterality'), side),
      ),
    ...quantities.filter(({ value }) => Number.isFinite(value)).map((one) => numberItem(one, segmentation)),
    region.comment && text(contains, comment, region.comment),
  );
  return { ...group, ...template(segment ? '1411' : '1410') };
}

const procedures: Record<string, Code> = {
  CT: { value: '25045-6', scheme: 'LN', meaning: 'CT unspecified body region' },
  MR: { value: '25056-3', scheme: 'LN', meaning: 'MRI unspecified body region' },
  PT: { value: '44136-0', scheme: 'LN', meaning: 'PET unspecified body region' },
};

export function reportOf(
  source: DicomSource,
  regions: readonly Tracked[],
  segmentation: Attributes,
  algorithm: Algorithm,
): Attributes {
  const images = groupBy(source.slices, ({ sopInstanceUid }) => sopInstanceUid).map(([first]) =>
    item(contains, 'IMAGE', undefined, { ReferencedSOPSequence: imageLink(first) }),
  );
  const content = item(
    undefined,
    'CONTAINER',
    dcm('126000', 'Imaging Measurement Report'),
    { ContinuityOfContent: 'SEPARATE', ...template('1500') },
    coded(modifier, dcm('121049', 'Language of Content Item and Descendants'), {
      value: 'en',
      scheme: 'RFC5646',
      meaning: 'English',
    }),
    coded(context, dcm('121005', 'Observer Type'), dcm('121007', 'Device')),
    uid(context, dcm('121012', 'Device Observer UID'), observerUid),
    text(context, dcm('121013', 'Device Observer Name'), 'tomokit'),
    coded(
      modifier,
      dcm('121058', 'Procedure reported'),
      procedures[source.modality] ?? sct('363679005', 'Imaging procedure'),
    ),
    container(dcm('111028', 'Image Library'), container(dcm('126200', 'Image Library Group'), ...images)),
    container(
      dcm('126010', 'Imaging Measurements'),
      text(modifier, dcm('111001', 'Algorithm Name'), algorithm.name),
      text(modifier, dcm('111003', 'Algorithm Version'), algorithm.version),
      ...regions.map((region) => groupOf(region, source, segmentation)),
    ),
    container(
      { value: 'C0034375', scheme: 'UMLS', meaning: 'Qualitative Evaluations' },
      text(contains, comment, regions.length > 0 ? notice : `The model found nothing. ${notice}`),
    ),
  );
  return {
    ...newInstance(source, algorithm, 10_000),
    SOPClassUID: '1.2.840.10008.5.1.4.1.1.88.34',
    Modality: 'SR',
    SeriesDescription: 'tomokit measurements (research, unverified)',
    CodingSchemeIdentificationSequence: {
      CodingSchemeDesignator: ownScheme,
      CodingSchemeResponsibleOrganization: 'tomokit',
    },
    ...{ CompletionFlag: 'COMPLETE', VerificationFlag: 'UNVERIFIED', PreliminaryFlag: 'PRELIMINARY' },
    CompletionFlagDescription: notice,
    ReferencedPerformedProcedureStepSequence: [],
    PerformedProcedureCodeSequence: [],
    CurrentRequestedProcedureEvidenceSequence: {
      StudyInstanceUID: source.studyUid,
      ReferencedSeriesSequence: [
        ...seriesLinks(source, 'ReferencedSOPSequence'),
        { SeriesInstanceUID: segmentation.SeriesInstanceUID, ReferencedSOPSequence: linkTo(segmentation) },
      ],
    },
    ...content,
  };
}
