import {
  type Random,
  type Volume,
  type WorldPoint,
  applyAffine,
  drawIndex,
  invertAffine,
  perAxis,
} from '@tomokit/volume';

/** The voxels of an intensity band that may still become a centre. */
export class Candidates {
  readonly #scan: Volume;
  /** 1 for each voxel that is in the band and not barred. */
  readonly #open: Uint8Array;
  /** Every open voxel, and some that were barred since the last `#compact`. */
  #listed: Int32Array;

  constructor(scan: Volume, above: number, atMost: number) {
    const { data } = scan;
    const open = new Uint8Array(data.length);
    let count = 0;
    for (let i = 0; i < data.length; i++) count += open[i] = +(data[i] > above) & +(data[i] <= atMost);
    const listed = new Int32Array(count);
    for (let i = 0, next = 0; next < count; i++) {
      listed[next] = i;
      next += open[i];
    }
    this.#scan = scan;
    this.#open = open;
    this.#listed = listed;
  }

  /** Removes the voxels within `radiusMm` of `centre`, a row at a time. */
  bar(centre: WorldPoint, radiusMm: number): void {
    const { affine: m, size } = this.#scan;
    const inverse = invertAffine(m);
    const middle = applyAffine(inverse, centre);
    const reach = perAxis((axis) => radiusMm * Math.hypot(...inverse.subarray(4 * axis, 4 * axis + 3)));
    const first = perAxis((axis) => Math.max(0, Math.floor(middle[axis] - reach[axis])));
    const last = perAxis((axis) => Math.min(size[axis] - 1, Math.ceil(middle[axis] + reach[axis])));
    const stepSquared = m[0] ** 2 + m[4] ** 2 + m[8] ** 2;
    for (let k = first[2]; k <= last[2]; k++)
      for (let j = first[1]; j <= last[1]; j++) {
        const x = m[1] * j + m[2] * k + m[3] - centre[0];
        const y = m[5] * j + m[6] * k + m[7] - centre[1];
        const z = m[9] * j + m[10] * k + m[11] - centre[2];
        const nearest = -(m[0] * x + m[4] * y + m[8] * z) / stepSquared;
        // The small addition keeps a voxel that is exactly on the sphere from being lost to rounding.
        const halfSquared = nearest ** 2 + (radiusMm ** 2 - x * x - y * y - z * z) / stepSquared + 1e-9;
        if (halfSquared < 0) continue;
        const from = Math.max(0, Math.ceil(nearest - Math.sqrt(halfSquared)));
        const to = Math.min(size[0] - 1, Math.floor(nearest + Math.sqrt(halfSquared)));
        const row = (k * size[1] + j) * size[0];
        if (from <= to) this.#open.fill(0, row + from, row + to + 1);
      }
  }

  /** The brightest that is left; of equals, the first in memory. */
  brightest(): WorldPoint | undefined {
    this.#compact();
    const listed = this.#listed;
    if (listed.length === 0) return undefined;
    const { data } = this.#scan;
    let best = listed[0];
    for (let i = 1; i < listed.length; i++) if (data[listed[i]] > data[best]) best = listed[i];
    return this.#positionOf(best);
  }

  /** One of those that are left, each as likely. */
  draw(random: Random): WorldPoint | undefined {
    while (this.#listed.length > 0) {
      for (let attempt = 0; attempt < 100; attempt++) {
        const voxel = this.#listed[drawIndex(random, this.#listed.length)];
        if (this.#open[voxel]) return this.#positionOf(voxel);
      }
      this.#compact();
    }
    return undefined;
  }

  #compact(): void {
    const listed = this.#listed;
    const open = this.#open;
    let kept = 0;
    for (let i = 0; i < listed.length; i++) {
      listed[kept] = listed[i];
      kept += open[listed[i]];
    }
    this.#listed = listed.subarray(0, kept);
  }

  #positionOf(voxel: number): WorldPoint {
    const [nx, ny] = this.#scan.size;
    return applyAffine(this.#scan.affine, [
      voxel % nx,
      Math.floor(voxel / nx) % ny,
      Math.floor(voxel / (nx * ny)),
    ]);
  }
}
