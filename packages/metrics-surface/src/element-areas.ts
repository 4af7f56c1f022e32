import { type Affine, type Vec3, applyAffine, perAxis } from '@tomokit/volume';

// The eight voxels of a 2×2×2 window are the corners of a cube, numbered x + 2y + 4z.
const corners = [0, 1, 2, 3, 4, 5, 6, 7];
const steps = [1, 2, 4];

type Triangle = readonly [Vec3, Vec3, Vec3];

/** Splits corners into the groups that the cube's edges join. */
function joinedGroups(chosen: readonly number[]): number[][] {
  const left = new Set(chosen);
  const groups: number[][] = [];
  for (const seed of left) {
    left.delete(seed);
    const group = [seed];
    for (const corner of group)
      for (const step of steps) if (left.delete(corner ^ step)) group.push(corner ^ step);
    groups.push(group);
  }
  return groups;
}

/** The midpoints of the edges that leave a group, in order round it. */
function polygonAround(group: readonly number[]): Vec3[] {
  const left = group.flatMap((corner) =>
    steps
      .filter((step) => !group.includes(corner ^ step))
      .map((step) => perAxis((axis) => (step === steps[axis] ? 0.5 : (corner >> axis) & 1))),
  );
  const polygon = left.splice(0, 1);
  while (left.length > 0) {
    const last = polygon[polygon.length - 1];
    const onSameFace = left.findIndex((point) =>
      point.some((value, axis) => value !== 0.5 && value === last[axis]),
    );
    polygon.push(...left.splice(onSameFace, 1));
  }
  return polygon;
}

function triangulations(polygon: readonly Vec3[]): Triangle[][] {
  if (polygon.length < 3) return [[]];
  const last = polygon.length - 1;
  const all: Triangle[][] = [];
  for (let apex = 1; apex < last; apex++)
    for (const before of triangulations(polygon.slice(0, apex + 1)))
      for (const after of triangulations(polygon.slice(apex)))
        all.push([...before, [polygon[0], polygon[apex], polygon[last]], ...after]);
  return all;
}

function areaOf(triangles: readonly Triangle[], place = (point: Vec3) => point): number {
  let area = 0;
  for (const triangle of triangles) {
    const [a, b, c] = triangle.map(place);
    const u = perAxis((axis) => b[axis] - a[axis]);
    const v = perAxis((axis) => c[axis] - a[axis]);
    area += Math.hypot(u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]) / 2;
  }
  return area;
}

/** A window's marching-cubes triangles: the largest triangulation round each group of minority corners. */
function trianglesOf(pattern: number): Triangle[] {
  const inside = corners.filter((corner) => (pattern >> corner) & 1);
  const rarer = inside.length <= 4 ? inside : corners.filter((corner) => !inside.includes(corner));
  return joinedGroups(rarer).flatMap((group) =>
    triangulations(polygonAround(group)).reduce((best, next) => (areaOf(next) > areaOf(best) ? next : best)),
  );
}

let trianglesByPattern: Triangle[][] | undefined;

/** The surface's area in each of the 256 windows; bit x + 2y + 4z of the index is that voxel of the mask. */
export function elementAreasMm2(affine: Affine): Float64Array {
  trianglesByPattern ??= Array.from({ length: 256 }, (_, pattern) => trianglesOf(pattern));
  return Float64Array.from(trianglesByPattern, (triangles) =>
    areaOf(triangles, (point) => applyAffine(affine, point)),
  );
}
