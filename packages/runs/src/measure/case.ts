// One case's rows of the table of measurements.
import { type Cell, type NamedLine, formatLinesMarkups } from '@tomokit/annotations';
import { placeOnScan } from '@tomokit/datasets/internal';
import { type Case, loadLesions } from '@tomokit/datasets/node';
import { type Layer, namedLayers } from '@tomokit/datasets/node/internal';
import {
  type StructureMeasurement,
  measureSac,
  measureStructures,
  sacCells,
  sacLabelMap,
  sacLines,
  structureCells,
} from '@tomokit/measurements';
import { type Finding, type LabelMap, TomokitError, type Volume, labelMapOn } from '@tomokit/volume';
import { aboutFile, formatQuantity, groupBy } from '@tomokit/volume/internal';

export type Row = Record<string, Cell>;

export const structureColumns = ['label', 'name', 'voxels', 'volume_ml', ...Object.keys(structureCells({}))];
export const sacColumns = ['aneurysm', 'x_mm', 'y_mm', 'z_mm', ...Object.keys(sacCells())];

const mostUnnamed = 300;

interface Measured {
  readonly rows: Row[];
  readonly lines: NamedLine[];
  readonly findings: Finding[];
  readonly sacs?: LabelMap;
}

type Structure = StructureMeasurement & { readonly name?: string };

/** Measures each structure. Labels that share a name or a region are merged; unnamed ones stay apart. */
function structuresOf(scan: Volume, labels: LabelMap, { names = {}, regions }: Layer): Structure[] {
  const nameOf = (label: number): string | undefined => (typeof names === 'string' ? names : names[label]);
  const each = measureStructures(scan, labels).map((one) => ({ ...one, name: nameOf(one.label) }));
  const unnamed = each.filter(({ name }) => typeof names === 'string' || name === undefined);
  if (
    unnamed.length >= mostUnnamed &&
    unnamed.reduce((sum, { voxels }) => sum + voxels, 0) > labels.data.length / 4
  )
    throw new TomokitError(
      'bad-input',
      `it is filled with ${each.length} values, so it is a scan: give the scan first`,
    );
  const groups = regions
    ? Object.entries(regions).map(([name, held]) => ({
        name,
        parts: each.filter(({ label }) => held.includes(label)),
      }))
    : groupBy(each, ({ name }) => name).map((parts) => ({ name: parts[0].name, parts }));
  const named = groups.flatMap(({ name, parts }): Structure[] => {
    if (name === undefined || /^(background|ignore)$/i.test(name)) return [];
    if (parts.length < 2) return parts.map((part) => ({ ...part, name }));
    const held = new Set(parts.map(({ label }) => label));
    const [whole] = measureStructures(
      scan,
      labelMapOn(
        labels,
        labels.data.map((label) => Number(label !== 0 && held.has(label))),
      ),
    );
    return [{ ...whole, name, label: (parts.find((part) => part.name === name) ?? parts[0]).label }];
  });
  return [...named, ...each.filter(({ name }) => name === undefined)];
}

/** Measures each layer separately, as segments may overlap. */
async function measureLabels(scan: Volume, entry: Case): Promise<Measured> {
  const [structures, findings]: [Structure[], Finding[]] = [[], []];
  for (const layer of entry.label ? await namedLayers(entry.label, entry) : [])
    await aboutFile(layer.file, async () => {
      const placed = placeOnScan(await layer.read(), scan, {
        mayBeCropped: layer.isSlicer,
        resample: entry.resample,
      });
      findings.push(...(layer.findings ?? []), ...placed.findings);
      structures.push(...structuresOf(scan, placed.labels, layer));
    });
  structures.sort((a, b) => a.label - b.label);
  const rows = structures.map((one) => {
    const { label, name, voxels, volumeMl } = one;
    return { label, name, voxels, volume_ml: Number(formatQuantity(volumeMl, 3)), ...structureCells(one) };
  });
  const lines = structures.flatMap(({ label, name = label, maxDiameter, maxAxialDiameter }) => [
    { ...maxDiameter, name: `${name} diameter` },
    { ...maxAxialDiameter, name: `${name} axial diameter` },
  ]);
  return { rows, lines, findings };
}

async function measureAneurysms(scan: Volume, entry: Case): Promise<Measured> {
  if (!entry.annotation) return { rows: [], lines: [], findings: [] };
  const { aneurysms, findings } = await loadLesions(entry);
  const sacs = aneurysms.map((aneurysm) => measureSac(scan, aneurysm));
  const rows = aneurysms.map(({ centre }, i) => {
    const [x_mm, y_mm, z_mm] = centre.map((mm) => Number(mm.toFixed(2)));
    return { aneurysm: i + 1, x_mm, y_mm, z_mm, ...sacCells(sacs[i]) };
  });
  const lines = sacs.flatMap((sac, i) => sacLines(sac, `A${i + 1}`));
  return { rows, lines, findings, sacs: sacLabelMap(scan, sacs) };
}

export async function measureCase(
  scan: Volume,
  entry: Case,
): Promise<{ rows: Row[]; findings: Finding[]; markups: string; sacs?: LabelMap }> {
  const [labels, aneurysms] = [await measureLabels(scan, entry), await measureAneurysms(scan, entry)];
  return {
    rows: [...labels.rows, ...aneurysms.rows],
    findings: [...labels.findings, ...aneurysms.findings],
    markups: formatLinesMarkups([...labels.lines, ...aneurysms.lines]),
    sacs: aneurysms.sacs,
  };
}
