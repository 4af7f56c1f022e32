import { type Grid, type Sphere, type WorldPoint, applyAffine, invertAffine } from '@tomokit/volume';
import { checkGrid, checkList, checkText } from '@tomokit/volume/internal';
import type { Detection } from './detections.js';
import { numbersIn } from './numbers.js';
import type { TableRow } from './parse-table.js';
import { lineError, splitLines } from './split-lines.js';

/** The rows of an ADAM file. It has no header, but titles and a header of these columns are skipped. */
function adamRows(text: string, columns: string[]): TableRow[] {
  checkText(text);
  const separator = /\d"? *([;\t|]) *"?[-+\d]/.exec(text)?.[1] ?? ',';
  // NumPy and MATLAB write such lists with spaces alone.
  const spaced = separator === ',' && !text.includes(',');
  const lines = splitLines(spaced ? text.replace(/(?<=\d) +(?=[-+.\d])/g, ',') : text, separator);
  const first = lines.findIndex(({ values }) => values.slice(1).some(Boolean) || !/^\p{L}/u.test(values[0]));
  return lines
    .slice(Math.max(0, first))
    .filter(({ values }) => columns.some((column, i) => values[i]?.toLowerCase() !== column))
    .map(({ line, values }) => {
      const count = values.findLastIndex(Boolean) + 1;
      if (count !== columns.length) {
        throw lineError(
          line,
          `each line holds ${columns.join(', ')} with commas between, but this has ${count} values`,
        );
      }
      return { line, cells: Object.fromEntries(columns.map((column, i) => [column, values[i]])) };
    });
}

/** Reads the ADAM challenge's `location.txt`: voxel indices of `grid`, from 0, and a radius in millimetres. */
export function parseAdamLocations(text: string, grid: Grid): Sphere[] {
  checkGrid(grid, 'the grid');
  const columns = ['x', 'y', 'z', 'radius'];
  const rows = adamRows(text, columns);
  return numbersIn(rows, columns).map(([x, y, z, radiusMm], i) => {
    if (radiusMm < 0) throw lineError(rows[i].line, `the radius is ${radiusMm}, but cannot be negative`);
    return { centre: applyAffine(grid.affine, [x, y, z]), radiusMm };
  });
}

/** Reads the challenge's `result.txt`, whose points are voxel indices of `grid` and have no size or score. */
export function parseAdamResult(text: string, grid: Grid): WorldPoint[] {
  checkGrid(grid, 'the grid');
  const columns = ['x', 'y', 'z'];
  return numbersIn(adamRows(text, columns), columns).map(([x, y, z]) => applyAffine(grid.affine, [x, y, z]));
}

/**
 * Writes the ADAM challenge's `result.txt`. `grid` is that of the scan as it is stored. Points are rounded to
 * voxels, as the challenge's script ignores a hit on a treated aneurysm only at an integer index.
 */
export function formatAdamResult(detections: readonly Pick<Detection, 'centre'>[], grid: Grid): string {
  checkList(detections, 'the detections');
  checkGrid(grid, 'the grid');
  const inverse = invertAffine(grid.affine);
  return detections
    .map(({ centre }) => `${applyAffine(inverse, centre).map(Math.round).join(', ')}\n`)
    .join('');
}
