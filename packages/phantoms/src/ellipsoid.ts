import type { Vec3, WorldPoint } from '@tomokit/volume';

/** An ellipsoid whose axes are the world's. */
export interface Ellipsoid {
  readonly centre: WorldPoint;
  readonly radiiMm: Vec3;
}

/** About how far a point lies below the surface, exact on the axes; negative outside. */
export function depthMm({ centre, radiiMm }: Ellipsoid, x: number, y: number, z: number): number {
  const u = (x - centre[0]) / radiiMm[0];
  const v = (y - centre[1]) / radiiMm[1];
  const w = (z - centre[2]) / radiiMm[2];
  const level = Math.sqrt(u * u + v * v + w * w);
  const slope = Math.sqrt((u / radiiMm[0]) ** 2 + (v / radiiMm[1]) ** 2 + (w / radiiMm[2]) ** 2);
  return slope === 0 ? Math.min(...radiiMm) : ((1 - level) * level) / slope;
}
