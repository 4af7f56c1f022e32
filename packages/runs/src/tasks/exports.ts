// Optional result files for other programs: DICOM SEG and SR, and Slicer's `.seg.nrrd`.
import { createHash } from 'node:crypto';
import type { ResultFile } from '@tomokit/datasets/node';
import type * as DicomResults from '@tomokit/dicom-results';
import { readCard } from '@tomokit/model-file';
import { type LabelMap, TomokitError, type WorldPoint, isSameGrid, resampleLabels } from '@tomokit/volume';
import { formatScore } from '@tomokit/volume/internal';
import { type ReadOptions, readDicomSource } from '@tomokit/volume-io/node';
import { isPrivatePath } from '@tomokit/volume-io/node/internal';
import { version } from '../version.js';
import type { CaseContext } from './task.js';

/** Optional files to write for each case. A finished case gets them without running the network again. */
export interface ExportOptions {
  /** `segmentation.dcm` and `report.dcm`, which carry the patient's identity. Every scan must be DICOM. */
  readonly dicom?: boolean;
  /** For `segment` only: writes `labels.seg.nrrd`, for 3D Slicer. */
  readonly segNrrd?: boolean;
}

type Files = Record<string, ResultFile>;
type Context = CaseContext<ExportOptions>;

export const detectionExportNames = ({ dicom }: ExportOptions): Record<string, boolean | undefined> => ({
  'segmentation.dcm': dicom,
  'report.dcm': dicom,
});

export const segmentationExportNames = (options: ExportOptions): Record<string, boolean | undefined> => ({
  ...detectionExportNames(options),
  'labels.seg.nrrd': options.segNrrd,
});

export async function assertExportable(
  cases: readonly { image: string }[],
  { dicom }: ExportOptions,
): Promise<void> {
  for (const { image: file } of dicom ? cases : []) {
    if (await isPrivatePath(file)) continue;
    const message =
      'this is not DICOM, so it has no study for the files of --dicom; give its DICOM series, or leave the option out';
    throw new TomokitError('bad-argument', message, { file });
  }
}

/**
 * A hash that changes with the patient, the study or an image's UID. The report, which has a random UID,
 * salts it, so that a guessed patient name cannot be tested without that file.
 */
export async function hashOfSource(
  report: Iterable<Uint8Array>,
  image: string,
  { series, volume }: ReadOptions,
): Promise<string> {
  const hash = createHash('sha256');
  for (const piece of report) hash.update(piece);
  return hash.update(JSON.stringify(await readDicomSource(image, { series, volume }))).digest('hex');
}

async function dicomFiles(
  labels: LabelMap,
  { image, model, options: { series, volume } }: Context,
  regionsOf: (library: typeof DicomResults, modality: string) => DicomResults.Region[],
): Promise<Files> {
  const [library, source] = await Promise.all([
    import('@tomokit/dicom-results'),
    readDicomSource(image, { series, volume }),
  ]);
  const { segmentation, report } = library.encodeDicomResults(
    source,
    isSameGrid(labels, source) ? labels : resampleLabels(labels, source),
    {
      regions: regionsOf(library, source.modality),
      algorithm: {
        name: readCard(model.metadata.card).name?.trim() || 'unnamed model',
        version: `${model.sha256.slice(0, 12)} (tomokit ${version})`,
      },
    },
  );
  return { 'segmentation.dcm': segmentation, 'report.dcm': report };
}

interface Structure extends DicomResults.StructureSizes {
  readonly label: number;
  readonly labels?: readonly number[];
  readonly name: string;
  readonly cutByEdge?: boolean;
}

/** Names each label after its smallest region. One layer has no overlaps, so a partial region says so. */
function segmentsOf(structures: readonly Structure[]): { label: number; name: string }[] {
  const heldBy = ({ label, labels = [label] }: Structure) => labels;
  const bySize = structures.toSorted((a, b) => heldBy(a).length - heldBy(b).length);
  const all = [...new Set(structures.flatMap(heldBy))].sort((a, b) => a - b);
  return all.map((label) => {
    const { name, labels } = bySize.find((one) => heldBy(one).includes(label))!;
    return { label, name: labels ? `${name} (only label ${label})` : name };
  });
}

export async function segmentationExports(
  labels: LabelMap,
  structures: readonly Structure[],
  context: Context,
): Promise<Files> {
  const { dicom, segNrrd } = context.options;
  const regionsOf = ({ structureQuantities }: typeof DicomResults, modality: string) =>
    structures.map((one) => ({
      label: one.label,
      labels: one.labels,
      name: one.name,
      quantities: structureQuantities(one, modality),
      comment: one.cutByEdge ? 'The edge of the scan cuts it, so its size is understated.' : undefined,
    }));
  return {
    ...(segNrrd && { 'labels.seg.nrrd': { ...labels, segments: segmentsOf(structures) } }),
    ...(dicom && (await dicomFiles(labels, context, regionsOf))),
  };
}

interface Aneurysm {
  readonly centre: WorldPoint;
  readonly score: number;
  readonly sac: (DicomResults.SacSizes & { readonly reason?: undefined }) | { readonly reason: string };
}

/** Label n of `sacs` is aneurysm n. One that has no outline is reported as a point. */
export async function detectionExports(
  sacs: LabelMap,
  aneurysms: readonly Aneurysm[],
  context: Context,
): Promise<Files> {
  if (!context.options.dicom) return {};
  return dicomFiles(sacs, context, ({ sacQuantities, termsOfName }) => {
    const terms = termsOfName('brain aneurysm');
    const regions = aneurysms.map(({ centre, score, sac }, i) => ({
      ...{ label: i + 1, name: `aneurysm ${i + 1}`, terms, centre },
      quantities: sac.reason === undefined ? sacQuantities(sac) : [],
      comment: `The model's score is ${formatScore(score, 4)}.${sac.reason ? ` Not measured: ${sac.reason}.` : ''}`,
    }));
    return regions.length > 0 ? regions : [{ label: 1, name: 'aneurysm', terms }];
  });
}
