// One case's rows of the table of measurements.
import { type Cell, type NamedLine, formatLinesMarkups } from '@tomokit/annotations';
import { placeOnScan } from '@tomokit/datasets/internal';
import { type Case, loadLesions } from '@tomokit/datasets/node';
import { namedLayers } from '@tomokit/datasets/node/internal';
import {
  measureSac,
  measureStructures,
  sacCells,
  sacLabelMap,
  sacLines,
  structureCells,
} from '@tomokit/measurements';
import { type Finding, type LabelMap, TomokitError, type Volume } from '@tomokit/volume';
import { aboutFile, formatQuantity } from '@tomokit/volume/internal';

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

/** Each layer by itself, as segments may overlap. A number that nothing names has an empty name. */
async function measureLabels(scan: Volume, entry: Case): Promise<Measured> {
  const { rows, lines, findings }: Measured = { rows: [], lines: [], findings: [] };
  for (const layer of entry.label ? await namedLayers(entry.label, entry) : []) {
    const { file, names = {}, isSlicer } = layer;
    const placed = await aboutFile(file, async () =>
      placeOnScan(await layer.read(), scan, { mayBeCropped: isSlicer, resample: entry.resample }),
    );
    findings.push(...(layer.findings ?? []), ...placed.findings);
    const nameOf = (label: number): string | undefined => (typeof names === 'string' ? names : names[label]);
    const structures = measureStructures(scan, placed.labels);
    if (structures.filter(({ label }) => typeof names === 'string' || !names[label]).length >= mostUnnamed) {
      const message = `it holds ${structures.length} values, so it seems to be a scan: give the scan first, or name the labels with --labels`;
      throw new TomokitError('bad-input', message, { file });
    }
    for (const one of structures) {
      const { label, voxels, volumeMl, maxDiameter, maxAxialDiameter } = one;
      const name = nameOf(label);
      if (name === 'background' || name === 'ignore') continue;
      rows.push({
        label,
        name,
        voxels,
        volume_ml: Number(formatQuantity(volumeMl, 3)),
        ...structureCells(one),
      });
      lines.push(
        { ...maxDiameter, name: `${name ?? label} diameter` },
        { ...maxAxialDiameter, name: `${name ?? label} axial diameter` },
      );
    }
  }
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
