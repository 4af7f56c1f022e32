import * as tf from '@tensorflow/tfjs-core';
import { TomokitError } from '@tomokit/volume';
import { wrongArgument } from '@tomokit/volume/internal';
import { applyAlongAxis, mixAxis } from './along-axis.js';
import { type Formula, evaluateFormula } from './kernels/formula.js';
import { type SparseMatrix, evenRows, transposeSparse } from './kernels/sparse.js';
import { checkNumbers } from './settings.js';
import { checkShape } from './shapes.js';
import { withGradient } from './tape.js';

/** Which points share a cell. Plain data, made once for a point cloud by `groupPoints`. */
export interface Grouping {
  readonly cellOfPoint: SparseMatrix;
  readonly pointsOfCell: SparseMatrix;
}

/** Groups points by their cells, which are numbered from 0. */
export function groupPoints(cellOfPoint: Int32Array, cellCount: number): Grouping {
  if (!cellOfPoint?.find) throw wrongArgument(cellOfPoint, "the points' cells", 'an Int32Array');
  checkNumbers({ cellCount }, { whole: true });
  const stray = cellOfPoint.find((cell) => !Number.isInteger(cell) || cell < 0 || cell >= cellCount);
  if (stray !== undefined)
    throw new TomokitError('bad-argument', `cell ${stray} is not one of ${cellCount} cells`);
  const matrix = evenRows(cellOfPoint.slice(), new Float32Array(cellOfPoint.length).fill(1), 1, cellCount);
  return { cellOfPoint: matrix, pointsOfCell: transposeSparse(matrix) };
}

function checked(grouping: Grouping): Grouping {
  if (!grouping?.pointsOfCell) throw wrongArgument(grouping, 'the grouping', 'what groupPoints gives');
  return grouping;
}

function checkFeatures(features: tf.Tensor, grouping: Grouping): void {
  checkShape("the points' features", features, [checked(grouping).pointsOfCell.columnCount, 'channels']);
}

/** From [points, channels] to each cell's mean, [cells, channels]. An empty cell gives 0. */
export function scatterMean(features: tf.Tensor, grouping: Grouping): tf.Tensor2D {
  checkFeatures(features, grouping);
  const { starts, columns } = grouping.pointsOfCell;
  const weights = new Float32Array(columns.length);
  for (let cell = 0; cell < starts.length - 1; cell++) {
    const count = starts[cell + 1] - starts[cell];
    if (count > 0) weights.fill(1 / count, starts[cell], starts[cell + 1]);
  }
  return applyAlongAxis('scatterMean', features as tf.Tensor2D, { ...grouping.pointsOfCell, weights }, 0);
}

const reachesMaximum: Formula = ({ constant, sub, gate }, feature, maximum) => [
  sub(constant(1), gate(constant(1), sub(maximum, feature))),
];
const shareOfGradient: Formula = ({ mul, div }, isMaximum, dy, ties) => [div(mul(isMaximum, dy), ties)];

/** From [points, channels] to each cell's maximum. An empty cell gives 0. Ties share the gradient equally. */
export function scatterMax(features: tf.Tensor, grouping: Grouping): tf.Tensor2D {
  checkFeatures(features, grouping);
  const { cellOfPoint, pointsOfCell } = grouping;
  const toPoints = (perCell: tf.Tensor): tf.Tensor => mixAxis(perCell, cellOfPoint, 0);
  return withGradient('scatterMax', [features], () => {
    const value = mixAxis(features as tf.Tensor2D, pointsOfCell, 0, 'max');
    return {
      value,
      saved: [features, value],
      backward: (dy, [features, maxima]) => [
        () => {
          const [isMaximum] = evaluateFormula({
            formula: reachesMaximum,
            operands: [features, toPoints(maxima)],
          });
          const ties = toPoints(mixAxis(isMaximum, pointsOfCell, 0));
          return evaluateFormula({ formula: shareOfGradient, operands: [isMaximum, toPoints(dy), ties] })[0];
        },
      ],
    };
  });
}

/** Drops a grouping's empty cells, which are most of a fine grid, and renumbers the rest in order. */
export function withoutEmptyCells(grouping: Grouping): Grouping {
  const { pointsOfCell } = checked(grouping);
  const starts = pointsOfCell.starts.filter((start, cell, all) => cell === 0 || start > all[cell - 1]);
  const occupied = { ...pointsOfCell, starts };
  return { pointsOfCell: occupied, cellOfPoint: transposeSparse(occupied) };
}

/** Gives each point its cell's values: from [cells, channels] to [points, channels]. */
export function gatherFromCells(values: tf.Tensor, grouping: Grouping): tf.Tensor2D {
  const { cellOfPoint, pointsOfCell } = checked(grouping);
  checkShape("the cells' values", values, [cellOfPoint.columnCount, 'channels']);
  return withGradient('gatherFromCells', [values], () => ({
    value: mixAxis(values as tf.Tensor2D, cellOfPoint, 0),
    backward: (dy) => [() => mixAxis(dy, pointsOfCell, 0)],
  }));
}
