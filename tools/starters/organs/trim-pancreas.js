// Corrects a model's pancreas by its brightness, for self-training.
import { labelMapOn, percentiles, spacingMm, squaredDistanceTransform } from '@tomokit/volume';

const [pancreas, ignored] = [4, 255];
const [fatHu, vesselLeadHu] = [-100, 35];

/** The mean of a voxel and its eight neighbours in the slice. */
function meanAround({ data, size: [nx] }, voxel) {
  let sum = 0;
  for (const row of [-nx, 0, nx])
    for (const step of [-1, 0, 1]) sum += data[voxel + row + step] ?? data[voxel];
  return sum / 9;
}

/**
 * Fat, veins and gut with contrast become background. What is as bright as the pancreas, and lies outside it but
 * within `unsureMm`, is ignored.
 */
export function trimPancreas(scan, { data }, unsureMm) {
  const isPancreas = data.map((label) => label === pancreas);
  const values = [];
  for (let i = data.indexOf(pancreas); i >= 0; i = data.indexOf(pancreas, i + 1))
    values.push(meanAround(scan, i));
  if (values.length === 0) return labelMapOn(scan, data);
  const [median] = percentiles(Float64Array.from(values), [50]);
  const squares = squaredDistanceTransform(isPancreas, scan.size, spacingMm(scan.affine));
  const trimmed = data.map((label, i) => {
    if (squares[i] > unsureMm ** 2 || (label > 0 && label !== pancreas)) return label;
    const value = meanAround(scan, i);
    return value > (median + fatHu) / 2 && value < median + vesselLeadHu ? label || ignored : 0;
  });
  return labelMapOn(scan, trimmed);
}
