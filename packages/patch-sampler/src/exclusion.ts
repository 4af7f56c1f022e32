import { type Grid, type WorldPoint, applyAffine } from '@tomokit/volume';
import { voxelAt } from '@tomokit/volume/internal';

/** Voxels of a block of 8³ mostly lie in the same ball. */
const blockShift = 3;

/** The balls in which no further centre may lie. */
export class Exclusion {
  readonly #grid: Grid;
  /** For each ball: x, y, z and its squared radius. */
  readonly #balls: number[] = [];
  readonly #blocks: readonly number[];
  /** For each block, the ball that last held one of its voxels. */
  readonly #hints: Int32Array;

  constructor(grid: Grid) {
    this.#grid = grid;
    this.#blocks = grid.size.map((length) => (length >> blockShift) + 1);
    this.#hints = new Int32Array(this.#blocks[0] * this.#blocks[1] * this.#blocks[2]);
  }

  add(centre: WorldPoint, radiusMm: number): void {
    // The small addition keeps a voxel that is exactly on the sphere from being lost to rounding.
    this.#balls.push(...centre, radiusMm ** 2 + 1e-9);
  }

  holds(voxel: number): boolean {
    const { affine: m, size } = this.#grid;
    const row = Math.floor(voxel / size[0]);
    const k = Math.floor(row / size[1]);
    const i = voxel - row * size[0];
    const j = row - k * size[1];
    const x = m[0] * i + m[1] * j + m[2] * k + m[3];
    const y = m[4] * i + m[5] * j + m[6] * k + m[7];
    const z = m[8] * i + m[9] * j + m[10] * k + m[11];
    const block =
      (i >> blockShift) + this.#blocks[0] * ((j >> blockShift) + this.#blocks[1] * (k >> blockShift));
    const balls = this.#balls;
    for (let tried = 0, at = this.#hints[block]; tried < balls.length; tried += 4, at += 4) {
      if (at === balls.length) at = 0;
      if ((balls[at] - x) ** 2 + (balls[at + 1] - y) ** 2 + (balls[at + 2] - z) ** 2 > balls[at + 3])
        continue;
      this.#hints[block] = at;
      return true;
    }
    return false;
  }

  positionOf(voxel: number): WorldPoint {
    return applyAffine(this.#grid.affine, voxelAt(voxel, this.#grid.size));
  }
}
