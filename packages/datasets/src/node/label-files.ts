import { type Finding, type LabelMap, TomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { GeometryOptions, Segment } from '@tomokit/volume-io';
import { caseName, isDicomFolder, isDicomLabels } from '@tomokit/volume-io/node';
import { openLayers } from '@tomokit/volume-io/node/internal';
import type { Case } from '../dataset.js';
import { type LabelNames, type Naming, type Regions, namedLabels, namingOption } from '../label-names.js';
import { disagreement, findOrgan } from '../organ-names.js';
import { isFolder, isVolume, listFolder } from './folders.js';
import { isLabelMapName, namingBeside } from './label-sidecars.js';

/** One label map of a file or folder. Its voxels are read only when they are asked for. */
export interface Layer {
  readonly file: string;
  /** What its numbers mean, or the one name of all its non-zero voxels. Absent if nothing names them. */
  readonly names?: LabelNames | string;
  readonly regions?: Regions;
  /** The option that would name its numbers. */
  readonly flag?: string;
  /** From Slicer or DICOM, which number each file's segments anew. Slicer may crop to their bounding box. */
  readonly isSlicer?: boolean;
  /** The names come from a NIfTI header, which lists all of a model's classes, present or not. */
  readonly isCatalogue?: boolean;
  readonly findings?: readonly Finding[];
  read(): Promise<LabelMap>;
}

/** What the data set or the user says about a label map, as opposed to its own header. */
export interface Given extends Naming, GeometryOptions, Partial<Pick<Case, 'image' | 'resample'>> {
  /** The option that gives `labelNames`. Default `--labels`. */
  readonly flag?: string;
}

/** `nameOf` names the segments that are only called `Segment_1` and so on. */
function segmentLayers(
  file: string,
  { info, read }: Awaited<ReturnType<typeof openLayers>>,
  nameOf: (label: number) => string | undefined,
): Layer[] {
  const { segments, format } = info;
  const layers = [...new Set(segments.map(({ layer }) => layer))];
  const [areUnique, findings] = format === 'DICOM' ? [true, info.findings] : [layers.length === 1, []];
  if (format === 'DICOM') layers.sort((a, b) => a - b);
  const named = ({ name, label }: Segment) =>
    [label, (areUnique && /^Segment[_ ]?\d*$/i.test(name) && nameOf(label)) || name] as const;
  return layers.map((index) => ({
    ...{ file, findings, isSlicer: true, read: () => read(index) },
    names: Object.fromEntries(segments.filter(({ layer }) => layer === index).map(named)),
  }));
}

/** A renumbered map often keeps a stale header, so only the user can settle a conflict of label names. */
function overruling(file: string, header: LabelNames, naming: Naming | undefined, flag: string): Finding[] {
  const { labelNames = {}, labelNamesFrom } = naming ?? {};
  const label = disagreement(header, labelNames);
  if (label === undefined) return [];
  const said = `its header calls label ${label} ${header[label]}`;
  if (!labelNamesFrom)
    return [warning('renamed', `${said}, but it is read as ${labelNames[label]}, as given`)];
  throw new TomokitError(
    'bad-input',
    `${said}, but ${labelNamesFrom} calls it ${labelNames[label]}. If the header is right, remove ${labelNamesFrom} or give the header's names; if not, add ${namingOption(flag, [], labelNames)}`,
    { file },
  );
}

/** The layers of one file. `organ` is its name in a folder of masks, and `isAlone` says that it is the only one. */
export async function openLabelFile(
  file: string,
  given: Given = {},
  mask?: { readonly organ: string; readonly isAlone: boolean },
): Promise<Layer[]> {
  const { flag = '--labels', prefer, image, resample } = given;
  const opened = await openLayers(file, { prefer, scan: image, resample });
  const { segments, format, findings: all } = opened.info;
  if (segments.length > 0 && (format === 'NRRD' || format === 'DICOM'))
    return segmentLayers(file, opened, (label) => mask?.organ ?? given.labelNames?.[label]);
  const layer = { file, flag, read: () => opened.read(0) };
  const header: LabelNames = Object.fromEntries(segments.map(({ label, name }) => [label, name]));
  // A mask that was cut from a label map may carry the whole map's header.
  const isMap = mask?.isAlone && segments.length > 1 && findOrgan(mask.organ, Object.values(header)) < 0;
  if (mask && !isMap) return [{ ...layer, names: mask.organ }];
  const naming = given.labelNames ? given : await namingBeside(file);
  const findings = [
    ...all.filter(({ code }) => code === 'label-table'),
    ...overruling(file, header, naming, flag),
  ];
  if (naming) return [{ ...layer, names: naming.labelNames, regions: naming.regions, findings }];
  return [{ ...layer, ...(segments.length > 0 && { names: header, isCatalogue: true }), findings }];
}

/** The layers of a label file, or of a folder in which each file is the organ that it is named after. */
export async function openLabels(path: string, given?: Given): Promise<Layer[]> {
  if (!(await isFolder(path))) return openLabelFile(path, given);
  const files = (await listFolder(path)).filter(isVolume);
  if (files.length === 0 && ((await isDicomLabels(path)) || (await isDicomFolder(path))))
    return openLabelFile(path, given);
  if (files.length === 0) throw new TomokitError('bad-input', 'this folder holds no mask', { file: path });
  const isAlone = files.length === 1;
  if (isAlone && isLabelMapName(files[0].name)) return openLabelFile(files[0].path, given);
  const layers: Layer[] = [];
  for (const { path, name } of files)
    layers.push(...(await openLabelFile(path, given, { organ: caseName(name), isAlone })));
  return layers;
}

export function namesOfLayer({ names = {} }: Layer): string[] {
  return typeof names === 'string' ? [names] : namedLabels(names).map(([, name]) => name);
}
