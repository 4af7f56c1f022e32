import {
  type Finding,
  type Grid,
  type LabelMap,
  TomokitError,
  labelMapOn,
  voxelCount,
} from '@tomokit/volume';
import { aboutFile, checkGrid, checkList, checkOptions } from '@tomokit/volume/internal';
import { type Path, readVolumeInfo } from '@tomokit/volume-io/node';
import { toPath } from '@tomokit/volume/node/internal';
import { type Case, checkCase, checkCases } from '../dataset.js';
import { someOf } from '../findings.js';
import type { LabelNames, Naming, Regions } from '../label-names.js';
import { distinctOrgans, findOrgan, ignoreLabel, isIgnore, namesWholeOrgan } from '../organ-names.js';
import { placeOnScan } from '../place-on-scan.js';
import { regionsOfLabel, regionsOfOrgan } from '../regions.js';
import { renumber } from '../renumber.js';
import { type Given, type Layer, namesOfLayer, openLabels } from './label-files.js';
import { aboutCase } from './private-names.js';

/** Which organs to take from a file of labels, and what its numbers mean. */
export interface OrganMapOptions {
  /** The names of labels 1, 2 and so on in the result. Other organs become background. */
  readonly organs: readonly string[];
  /** What the numbers mean, unless they are Slicer's segments. */
  readonly labelNames?: LabelNames;
  /** The scan's path, against whose UIDs a DICOM Segmentation or RT Structure Set is checked. */
  readonly image?: string;
  /** The label names to use if no other source gives any. */
  readonly fallback?: LabelNames;
  /** Another map's regions. An organ not in `organs` counts as its smallest region that is in `organs`. */
  readonly regions?: Regions;
  /** Whether a map on another grid is resampled in world space. By default it is refused. */
  readonly resample?: boolean | ((grid: Grid) => boolean);
}

/** A label map renumbered to match a list of organ names. */
export interface OrganMap {
  /** On the scan's grid: 0 for the background, i + 1 for `organs[i]`, and `ignoreLabel`. */
  readonly labels: LabelMap<Uint8Array>;
  /** The organs that lost voxels to a later layer or file, which overlaps them. */
  readonly overlapped: string[];
  readonly findings: Finding[];
}

/** One case's reference organs. */
export interface CaseOrgans extends OrganMap {
  readonly organs: readonly string[];
  /** The value of the voxels that are neither learnt from nor scored. */
  readonly ignore: number;
  /** The organs that were not outlined in this case, so that its background may hold them. */
  readonly unlabelled: string[];
}

/** The options of `loadOrgans`. */
export interface LoadOrgansOptions extends Partial<Pick<OrganMapOptions, 'organs' | 'fallback' | 'regions'>> {
  /** The organs that no case of the cohort has outlined. */
  readonly notOutlined?: readonly string[];
}

/** The layers of a file or folder. A layer without label names takes those of `otherwise`. */
export async function namedLayers(path: string, given: Given, otherwise: Naming = {}): Promise<Layer[]> {
  return (await openLabels(path, given)).map((layer) =>
    layer.names ? layer : { ...layer, names: otherwise.labelNames, regions: otherwise.regions },
  );
}

/** Reads the label names of a file or folder, without decoding voxels. Empty if its values have no names. */
export async function readLabelNames(path: Path, labelNames?: LabelNames): Promise<string[]> {
  return (await openLabels(toPath(path), { labelNames })).flatMap(namesOfLayer);
}

export function assertCountable(organs: readonly string[]): void {
  if (organs.length < ignoreLabel) return;
  throw new TomokitError('too-large', `there are ${organs.length} organs; the limit is ${ignoreLabel - 1}`);
}

export async function paintLayers(
  layers: readonly Layer[],
  scan: Grid,
  { organs, resample, regions }: OrganMapOptions,
  skipped: readonly string[] = [],
): Promise<OrganMap> {
  assertCountable(organs);
  function numberOf(name: string, within: readonly string[]): number {
    if (isIgnore(name)) return ignoreLabel;
    const index = [name, ...within].map((one) => findOrgan(one, organs)).find((found) => found >= 0) ?? -1;
    return skipped.includes(organs[index]) ? 0 : index + 1;
  }
  let data: Uint8Array | undefined;
  const isOverlapped = new Uint8Array(ignoreLabel + 1);
  const findings = new Map<string, Finding>();
  for (const layer of layers) {
    if (
      layers.length > 1 &&
      !namesOfLayer(layer).some((name) => numberOf(name, regionsOfOrgan(regions, name)))
    )
      continue;
    const painted = await aboutFile(layer.file, async () => {
      const placed = placeOnScan(await layer.read(), scan, { mayBeCropped: layer.isSlicer, resample });
      for (const finding of [...(layer.findings ?? []), ...placed.findings])
        findings.set(finding.message, finding);
      return renumber(placed.labels, layer, (name, label) =>
        numberOf(name, layer.regions ? regionsOfLabel(layer.regions, label) : regionsOfOrgan(regions, name)),
      ).data;
    });
    data ??= painted;
    for (let i = 0; painted !== data && i < data.length; i++) {
      if (painted[i] === 0 || data[i] === ignoreLabel || data[i] === painted[i]) continue;
      if (painted[i] !== ignoreLabel) isOverlapped[data[i]] = 1;
      data[i] = painted[i];
    }
  }
  return {
    labels: labelMapOn(scan, data ?? new Uint8Array(voxelCount(scan))),
    overlapped: organs.filter((_, i) => isOverlapped[i + 1]),
    findings: [...findings.values()],
  };
}

/** Reads a label map, `.seg.nrrd`, DICOM labels or a mask folder on the scan's grid, numbered as `organs`. */
export async function readOrganMap(path: Path, scan: Grid, options: OrganMapOptions): Promise<OrganMap> {
  checkGrid(scan, 'the scan');
  checkOptions(options, "{ organs: ['liver'] }");
  checkList(options.organs, 'the organs');
  const { labelNames, fallback, image, resample } = options;
  return paintLayers(
    await namedLayers(
      toPath(path),
      { labelNames, image, resample: resample === true },
      { labelNames: fallback },
    ),
    scan,
    options,
  );
}

function layersOf(entry: Case, fallback?: LabelNames): Promise<Layer[]> {
  const { name, label } = entry;
  if (label) return namedLayers(label, entry, { labelNames: fallback });
  throw new TomokitError('bad-input', `case ${name} has no label, so it counts as unread`);
}

/** The organs that the cases' labels name. A file that cannot be read is left for `loadOrgans` to report. */
export async function listOrgans(cases: readonly Case[], fallback?: LabelNames): Promise<string[]> {
  checkCases(cases);
  const names = new Set<string>();
  for (const entry of cases.filter(({ label }) => label)) {
    for (const name of (await layersOf(entry, fallback).catch(() => [])).flatMap(namesOfLayer))
      names.add(name);
  }
  const organs = distinctOrgans(names);
  assertCountable(organs);
  return organs;
}

/** Loads a case's labels on its scan's grid, without decoding the scan. `organs` defaults to its own. */
export async function loadOrgans(entry: Case, options: LoadOrgansOptions = {}): Promise<CaseOrgans> {
  checkCase(entry);
  checkOptions(options, "{ organs: ['liver'] }");
  return aboutCase(entry, () => organsOf(entry, options));
}

async function organsOf(entry: Case, options: LoadOrgansOptions): Promise<CaseOrgans> {
  const layers = await layersOf(entry, options.fallback);
  const own = layers.flatMap(namesOfLayer);
  const { organs = distinctOrgans(own), notOutlined = [], regions } = options;
  const named = [
    ...own,
    ...layers.flatMap((layer) => Object.keys(layer.regions ?? {})),
    ...own.flatMap((name) => regionsOfOrgan(regions, name)),
  ];
  checkList(organs, 'the organs');
  const { labelled = named, resample } = entry;
  const isIn = (names: readonly string[], organ: string) =>
    namesWholeOrgan(names, organ) || findOrgan(organ, names) >= 0;
  const unknown = labelled.filter((organ) => !isIn(named, organ));
  // A map without any name is refused below, for that reason.
  if (unknown.length > 0 && layers.every(({ names }) => names)) {
    const message = `it is said to have ${someOf(unknown)} labelled, but its labels are ${someOf(distinctOrgans(named))}: use these names in the column labelled`;
    throw new TomokitError('bad-input', message, { file: entry.label });
  }
  const unlabelled = organs.filter(
    (organ) => !namesWholeOrgan(named, organ) || !isIn(labelled, organ) || notOutlined.includes(organ),
  );
  const map = await paintLayers(
    layers,
    await readVolumeInfo(entry.image, { prefer: entry.prefer, volume: entry.volume }),
    { organs, resample, regions },
    unlabelled,
  );
  return { ...map, organs, ignore: ignoreLabel, unlabelled };
}
