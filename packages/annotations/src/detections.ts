import type { WorldPoint } from '@tomokit/volume';
import { checkList, formatScore } from '@tomokit/volume/internal';
import { type Cell, formatTable } from './format-table.js';
import { markupsSchema } from './markups.js';
import { numbersIn, roundedMm } from './numbers.js';
import { parseTable } from './parse-table.js';

/** A suspected aneurysm. */
export interface Detection {
  readonly centre: WorldPoint;
  /** Its approximate diameter. */
  readonly sizeMm: number;
  /** Higher is more certain. */
  readonly score: number;
}

const columns = ['x_mm', 'y_mm', 'z_mm', 'approx_size_mm', 'score'];

/**
 * Writes detections as CSV, in RAS millimetres. Scores keep nine digits, enough for a float32, so that their
 * order survives. `more` adds columns after the score.
 */
export function formatDetectionsCsv(
  detections: readonly Detection[],
  more?: { readonly columns: readonly string[]; readonly rows: readonly Record<string, Cell>[] },
): string {
  checkList(detections, 'the detections');
  const rows = detections.map(({ centre, sizeMm, score }, i) => {
    const [x_mm, y_mm, z_mm] = centre.map(roundedMm);
    return {
      x_mm,
      y_mm,
      z_mm,
      approx_size_mm: roundedMm(sizeMm),
      score: Number(score.toPrecision(9)),
      ...more?.rows?.[i],
    };
  });
  return formatTable(rows, [...columns, ...(more?.columns ?? [])]);
}

/** Reads what `formatDetectionsCsv` writes, also after a spreadsheet has saved it again. */
export function parseDetectionsCsv(text: string): Detection[] {
  const { rows } = parseTable(text, { required: columns });
  return numbersIn(rows, columns).map(([x, y, z, sizeMm, score]) => ({ centre: [x, y, z], sizeMm, score }));
}

/** Writes detections as a 3D Slicer point list (`.mrk.json`), in LPS as Slicer does. */
export function formatDetectionsMarkups(detections: readonly Detection[]): string {
  checkList(detections, 'the detections');
  const controlPoints = detections.map(({ centre: [x, y, z], sizeMm, score }, i) => ({
    id: `${i + 1}`,
    label: `D${i + 1} (${formatScore(score)})`,
    description: `score ${formatScore(score, 3)}, about ${sizeMm.toFixed(1)} mm`,
    position: [-x, -y, z].map(roundedMm),
    positionStatus: 'defined',
    locked: true,
  }));
  const markups = [{ type: 'Fiducial', coordinateSystem: 'LPS', controlPoints }];
  return `${JSON.stringify({ '@schema': markupsSchema, markups }, null, 2)}\n`;
}
