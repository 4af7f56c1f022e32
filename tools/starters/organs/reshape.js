// Warps a labelled CT so that its organs approach another patient's shapes: demons on signed distances.
import * as tf from '@tensorflow/tfjs-core';
import { filterAxis, resampleAffine, sampleTrilinear, volumeToTensor } from '@tomokit/ops3d';
import {
  connectedComponents,
  invertAffine,
  labelMapOn,
  multiplyAffines,
  perAxis,
  resampleLabels,
  scalingAffine,
  squaredDistanceTransform,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';

const organs = [1, 2, 3, 4];
const fieldMm = [440, 360, 440];
const [nodeMm, voxelMm] = [8, 2];
/** The deviation of each iteration's smoothing, in nodes. */
const smoothing = [6, 4, 3].flatMap((deviation) => Array(8).fill(deviation));

function gridAround(centre, sideMm) {
  const first = perAxis((axis) => centre[axis] - (fieldMm[axis] - sideMm) / 2);
  return { size: fieldMm.map((mm) => mm / sideMm), affine: scalingAffine([sideMm, sideMm, sideMm], first) };
}

function centreOfOrgans(labels) {
  const { components } = connectedComponents(labels);
  const total = components.reduce((sum, { voxels }) => sum + voxels, 0);
  return perAxis(
    (axis) => components.reduce((sum, { voxels, centroid }) => sum + voxels * centroid[axis], 0) / total,
  );
}

/** Each organ's distance in nodes, negative inside it, as [z, y, x, organs]. */
function signedDistances({ data, size }) {
  const distanceTo = (isSet) => {
    const squares = squaredDistanceTransform(Uint8Array.from(data, isSet), size, [1, 1, 1]);
    return tf.sqrt(tf.tensor(Float32Array.from(squares), size.toReversed()));
  };
  const each = organs.map((organ) =>
    tf.sub(
      distanceTo((label) => label === organ),
      distanceTo((label) => label !== organ),
    ),
  );
  return tf.stack(each, 3);
}

/** The voxels of `grid` as continuous indices of `other`, in [voxels, 3]. */
function indicesIn({ size, affine }, other) {
  const m = multiplyAffines(invertAffine(other.affine), affine);
  const values = new Float32Array(3 * voxelCount({ size }));
  for (let z = 0, i = 0; z < size[2]; z++)
    for (let y = 0; y < size[1]; y++)
      for (let x = 0; x < size[0]; x++)
        for (let row = 0; row < 12; row += 4)
          values[i++] = m[row] * x + m[row + 1] * y + m[row + 2] * z + m[row + 3];
  return tf.tensor2d(values, [values.length / 3, 3]);
}

function blur(x, deviation) {
  const taps = Array.from({ length: 6 * deviation + 1 }, (_, i) => Math.exp(-0.5 * (i / deviation - 3) ** 2));
  return [0, 1, 2].reduce((rest, axis) => filterAxis(rest, taps, { axis, border: 'zero' }), x);
}

/** For each node, the shift in nodes to the place in `own` that it should show, as [z, y, x, 3]. */
function register(own, wanted, isKnown) {
  const [from, to] = [signedDistances(own), tf.reshape(signedDistances(wanted), [-1, organs.length])];
  const sides = own.size.toReversed();
  const nodes = indicesIn(own, own);
  const known = tf.tensor2d(Float32Array.from(isKnown), [isKnown.length, 1]);
  const step = (shifts, deviation) => {
    const read = (offset) =>
      sampleTrilinear(from, tf.add(tf.add(nodes, shifts), offset), { outside: 'clamp' });
    const here = read(0);
    const onSurface = tf.mul(tf.relu(tf.sub(2, tf.minimum(tf.abs(here), tf.abs(to)))), known);
    const error = tf.mul(tf.clipByValue(tf.sub(to, here), -1, 1), onSurface);
    const pulls = perAxis((axis) => {
      const half = perAxis((other) => (other === axis ? 0.5 : 0));
      return tf.sum(tf.mul(error, tf.sub(read(half), read(half.map((value) => -value)))), 1);
    });
    const spread = (rows) => blur(tf.reshape(rows, [...sides, -1]), deviation);
    const change = tf.div(spread(tf.stack(pulls, 1)), tf.add(spread(tf.sum(onSurface, 1)), deviation ** 2));
    return tf.add(shifts, tf.reshape(change, [-1, 3]));
  };
  const shifts = smoothing.reduce(
    (sum, deviation) => tf.tidy(() => step(sum, deviation)),
    tf.zerosLike(nodes),
  );
  return tf.reshape(shifts, [...sides, 3]);
}

/** The upper abdomen of a case, with the organs of `shape`, which is numbered as its labels are. */
export function reshape({ scan, labels }, shape) {
  const [ownNodes, shapeNodes] = [labels, shape].map((map) => gridAround(centreOfOrgans(map), nodeMm));
  const grid = gridAround(centreOfOrgans(labels), voxelMm);
  const isKnown = resampleLabels(
    labelMapOn(shape, new Uint8Array(shape.data.length).fill(1)),
    shapeNodes,
  ).data;
  const made = {};
  tf.tidy(() => {
    const coarse = register(resampleLabels(labels, ownNodes), resampleLabels(shape, shapeNodes), isKnown);
    const affine = multiplyAffines(invertAffine(ownNodes.affine), grid.affine);
    const shifts = tf.reshape(resampleAffine(coarse, { affine, size: grid.size, outside: 'clamp' }), [-1, 3]);
    const m = multiplyAffines(invertAffine(scan.affine), ownNodes.affine);
    const toScan = tf.tensor2d(perAxis((column) => perAxis((row) => m[4 * row + column])));
    const places = tf.add(indicesIn(grid, scan), tf.matMul(shifts, toScan));
    const read = (values, at) => sampleTrilinear(values, at, { outside: 'zero' });
    // Beyond the scan lies air, or the bottom of its window.
    const air = Math.max(tf.min(volumeToTensor(scan)).dataSync()[0], -1000);
    const values = tf.add(read(tf.sub(volumeToTensor(scan), air), places), air);
    made.scan = volumeOn(grid, Int16Array.from(tf.round(values).dataSync()));
    made.labels = labelMapOn(
      grid,
      Uint8Array.from(read(volumeToTensor(labels), tf.round(places)).dataSync()),
    );
  });
  return made;
}
