import { type TaskOptions, TomokitError, isTomokitError, spacingMm } from '@tomokit/volume';
import { groupBy, tracked } from '@tomokit/volume/internal';
import { type Source, fileName } from '../source.js';
import { withoutIdentifiers } from './identifiers.js';
import { type Instance, type Slice, instanceOf } from './instance.js';
import { parseFile } from './parse.js';
import { type Placement, depthsOf, placeSlices, positionCount } from './placement.js';
import { stacksOf } from './stacks.js';
import type { DicomSeries } from './summary.js';

export interface Stack extends DicomSeries {
  readonly slices: Slice[];
  readonly placement?: Placement;
}

const filesAtOnce = 16;
const fewestSlices = 3;

export function fileFault(
  source: Source,
  patient: Pick<DicomSeries, 'identifiers'>,
  fault: string,
): TomokitError {
  const name = withoutIdentifiers(fileName(source.name), patient);
  return new TomokitError('bad-input', `the DICOM file ${name} ${fault}`);
}

function kindOf(
  { imageType, description }: Instance,
  positions: number,
  planes: number,
): DicomSeries['kind'] {
  const words = `${imageType} ${description}`;
  if (/locali[sz]er|scout|surview|topogram|(?<![a-z])survey/i.test(words)) return 'scout';
  if (/(?<![a-z])(mip|minip|vrt|pjn)(?![a-z])|projection/i.test(words)) return 'projection';
  if (positions < fewestSlices) return 'slices';
  return planes >= 3 && positions < 10 ? 'scout' : 'volume';
}

function stackOf(
  instances: Instance[],
  slices: Slice[],
  kind: DicomSeries['kind'],
  fault?: TomokitError,
): Stack {
  const [{ seriesNumber, modality, description, imageType, studyUid, seriesUid, patientKey, identifiers }] =
    instances;
  let placement;
  try {
    if (!fault) placement = placeSlices(slices);
  } catch (error) {
    if (!isTomokitError(error)) throw error;
    fault = error;
  }
  return {
    ...{
      number: seriesNumber,
      modality,
      description,
      imageType,
      kind,
      studyUid,
      seriesUid,
      patientKey,
      identifiers,
    },
    files: instances.map(({ source }) => source.name),
    findings: placement?.findings ?? [],
    size: placement?.grid.size,
    spacingMm: placement && spacingMm(placement.grid.affine),
    acquisitionTime: instances.map(({ acquisitionTime }) => acquisitionTime.slice(0, 6)).sort()[0],
    ...{ fault, slices, placement },
  };
}

const folderOf = ({ name }: Source): string => name.slice(0, name.length - fileName(name).length);
/** Equal for the files of one folder whose names differ only in their numbers. */
const namePattern = (source: Source): string =>
  folderOf(source) + fileName(source.name).replace(/[\da-f.]+/gi, '0');

/**
 * A stray may be a series' last slice, whose loss would leave no gap. Strays are DICOM files that are cut
 * short, by their folder, and other files, by their `namePattern`.
 */
function stacksOfSeries(instances: Instance[], strays: Map<string, Source>): Stack[] {
  const [first] = instances;
  const damaged = instances.find(({ fault }) => fault);
  const stray = instances
    .map(({ source }) => strays.get(namePattern(source)) ?? strays.get(folderOf(source)))
    .find(Boolean);
  const fault = damaged
    ? fileFault(damaged.source, damaged, damaged.fault!)
    : stray &&
      fileFault(
        stray,
        first,
        'is empty, truncated or unreadable; copy it again, or remove it if it is no slice',
      );
  const stacks = stacksOf(instances.flatMap(({ slices }) => slices));
  if (damaged) {
    const count = instances.reduce((sum, { slices }) => sum + (slices.length || 1), 0);
    // A file of many frames may be a volume by itself.
    return [stackOf(instances, [], kindOf(first, Math.max(count, damaged.frames), 1), fault)];
  }
  if (stacks.length === 0)
    return [stackOf(instances, [], 'other', new TomokitError('unsupported', `this is ${first.other}`))];
  const planes = new Set(stacks.map(([{ plane }]) => plane.join())).size;
  return stacks.map((slices) => {
    const members = [...new Set(slices.map(({ instance }) => instance))];
    return stackOf(members, slices, kindOf(members[0], positionCount(depthsOf(slices)), planes), fault);
  });
}

/** Sorts files into stacks by their headers. Files that are not DICOM are passed over. */
export async function findStacks(sources: readonly Source[], task: TaskOptions): Promise<Stack[]> {
  const instances: Instance[] = [];
  const strays = new Map<string, Source>();
  const sort = async (source: Source): Promise<Instance | Source> => {
    const file = await parseFile(source).catch((error: unknown) => {
      if (!isTomokitError(error) || error.code !== 'file-system') throw error;
    });
    return file ? instanceOf(file) : source;
  };
  for await (const [at] of tracked(sources, 'reading DICOM headers', task)) {
    if (at % filesAtOnce > 0) continue;
    for (const found of await Promise.all(sources.slice(at, at + filesAtOnce).map(sort))) {
      if (!('source' in found)) strays.set(namePattern(found), found);
      else if (found.isCutShort) strays.set(folderOf(found.source), found.source);
      else instances.push(found);
    }
  }
  const seriesKey = ({ patientKey, studyUid, seriesUid, seriesNumber, source }: Instance): string =>
    [patientKey, studyUid, seriesUid || `${folderOf(source)} ${seriesNumber}`].join('\n');
  return groupBy(instances, seriesKey)
    .flatMap((series) => stacksOfSeries(series, strays))
    .sort((a, b) => (a.number || 0) - (b.number || 0));
}
