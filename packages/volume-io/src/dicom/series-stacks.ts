import { type Finding, TomokitError, isTomokitError, spacingMm } from '@tomokit/volume';
import { groupBy, note } from '@tomokit/volume/internal';
import { atEachPosition, depthsOf } from './depths.js';
import { instanceFault } from './instance.js';
import { type Shape, kindNamed, kindOf } from './kinds.js';
import { type Placement, placeSlices } from './placement.js';
import { type Instance, type Slice, byNumber, contrastKeys, settingKeys, slabKeys } from './slice.js';
import type { SliceReader } from './slice-values.js';
import { type SliceStack, stacksOf } from './stacks.js';
import type { DicomSeries } from './summary.js';

export interface Stack extends DicomSeries {
  readonly slices: Slice[];
  readonly placement?: Placement;
}

function summaryOf(instances: Instance[]): Omit<DicomSeries, 'kind'> {
  const [first] = instances;
  const { modality, description, imageType, studyUid, seriesUid, frameUid, patientKey, identifiers } = first;
  return {
    ...{ modality, description, imageType, studyUid, seriesUid, frameUid, patientKey, identifiers },
    number: first.seriesNumber,
    imageUids: instances.map(({ uid }) => uid),
    files: instances.map(({ source }) => source.name),
    findings: first.findings,
    acquisitionTime: instances.map(({ acquisitionTime }) => acquisitionTime.slice(0, 6)).sort()[0],
  };
}

function shapeOf(slices: Slice[], planes: number): Shape {
  const [{ plane, variant }] = slices;
  const [depths, positions] = [depthsOf(slices), atEachPosition(slices).length];
  const stepMm = (depths[depths.length - 1] - depths[0]) / (positions - 1);
  return { positions, planes, pixelMm: plane[6], stepMm, thicknessMm: Number(variant.thickness) };
}

function stackOf({ slices, among }: SliceStack, planes: number, fault?: TomokitError): Stack {
  const summary = summaryOf([...new Set([...slices, ...among].map(({ instance }) => instance))]);
  const [{ variant, component }] = slices;
  let placement;
  try {
    if (!fault) placement = placeSlices(slices);
  } catch (error) {
    if (!isTomokitError(error)) throw error;
    fault = error;
  }
  const spare = among.length - slices.length;
  const message = `${spare} of the ${among.length} images are copies, or lie where slabs overlap; each position is read once`;
  const repeats: Finding[] = spare > 0 ? [note('repeated-slices', message)] : [];
  return {
    ...summary,
    imageType: variant.type,
    kind: kindOf({ ...summary, imageType: variant.type }, shapeOf(slices, planes)),
    findings: [...(placement?.findings ?? []), ...summary.findings, ...repeats],
    size: placement?.grid.size,
    spacingMm: placement && spacingMm(placement.grid.affine),
    ...{ component, fault, slices, placement },
  };
}

/** Numbers the volumes of a series that has several, magnitudes first, and says how they differ. */
function numbered(stacks: Stack[]): Stack[] {
  const volumes = stacks
    .filter(({ kind }) => kind === 'volume')
    .map((stack) => ({ stack, first: stack.slices.reduce((a, b) => (byNumber(b, a) < 0 ? b : a)) }))
    .sort((a, b) => +!b.stack.component - +!a.stack.component || byNumber(a.first, b.first));
  if (volumes.length < 2) return stacks;
  const keys = [...contrastKeys, ...slabKeys, ...settingKeys].filter((key) =>
    volumes.some(({ first }) => first.variant[key] !== volumes[0].first.variant[key]),
  );
  return [
    ...volumes.map(({ stack, first: { variant } }, volume) => ({
      ...stack,
      volume,
      variant: keys.flatMap((key) => (variant[key] ? `${key} ${variant[key]}` : [])).join(', '),
    })),
    ...stacks.filter(({ kind }) => kind !== 'volume'),
  ];
}

/** Splits one series into stacks. `stray`, an error about an unreadable file nearby, fails all of them. */
export async function stacksOfSeries(
  instances: Instance[],
  read: SliceReader,
  stray?: TomokitError,
): Promise<Stack[]> {
  const isScanned = ({ imageType }: Instance): boolean =>
    imageType.startsWith('ORIGINAL') && !kindNamed(imageType);
  const hasScan = instances.some((one) => isScanned(one) && one.slices.length > 0);
  // A derived picture added to a series may lack a position without the series being damaged.
  const isPicture = (one: Instance): boolean =>
    hasScan && one.imageType !== '' && !isScanned(one) && !!one.isUnplaced;
  const damaged = instances.find((one) => one.fault && !isPicture(one));
  if (damaged) {
    const summary = summaryOf(instances);
    const count = instances.reduce((sum, { slices }) => sum + (slices.length || 1), 0);
    // A file of many frames may be a volume by itself.
    const shape = { positions: Math.max(count, damaged.frames), planes: 1 };
    const kind = kindOf(instances.find(isScanned) ?? summary, shape);
    return [{ ...summary, kind, slices: [], fault: instanceFault(damaged, damaged.fault!) }];
  }
  const stacks = await stacksOf(
    instances.flatMap(({ slices }) => slices),
    read,
  );
  if (stacks.length === 0) {
    const fault = new TomokitError('unsupported', `this is ${instances[0].other}`);
    // Each label file is listed separately, as each may refer to a different scan.
    return groupBy(instances, ({ labels, uid }) => labels && (uid || labels)).map((files) => {
      const { labels } = files[0];
      return { ...summaryOf(labels ? [files[0]] : files), kind: 'other', slices: [], fault, labels };
    });
  }
  const planes = new Set(
    stacks.flatMap(({ slices: [{ plane, variant }] }) => (kindNamed(variant.type) ? [] : plane.join())),
  );
  return numbered(stacks.map((stack) => stackOf(stack, planes.size, stray)));
}
