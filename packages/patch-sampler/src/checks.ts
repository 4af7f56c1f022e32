import { checkPoint } from '@tomokit/ops3d/internal';
import type { WorldPoint } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';

export function checkPoints(points: readonly WorldPoint[], name: string): void {
  checkList(points, name);
  for (const point of points) checkPoint(point, `each point of ${name}`);
}
