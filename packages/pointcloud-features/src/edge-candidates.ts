import type { Vec3 } from '@tomokit/volume';

export const weakEdge = 2;
export const strongEdge = 3;

/** Keeps flat regions from dividing by zero. */
const flatness = 1e-4;

/**
 * The second derivative along the gradient, in voxel units, with the border repeated.
 * Unlike the gradient it is needed at a candidate's neighbours too, so it is stored.
 */
function curvatureAlongGradient(image: Float32Array, [nx, ny, nz]: Vec3, curvature: Float32Array): void {
  for (let z = 0, i = 0; z < nz; z++) {
    const down = z > 0 ? -nx * ny : 0;
    const up = z < nz - 1 ? nx * ny : 0;
    for (let y = 0; y < ny; y++) {
      const back = y > 0 ? -nx : 0;
      const front = y < ny - 1 ? nx : 0;
      for (let x = 0; x < nx; x++, i++) {
        const left = x > 0 ? i - 1 : i;
        const right = x < nx - 1 ? i + 1 : i;
        const twice = 2 * image[i];
        const gx = (image[right] - image[left]) / 2;
        const gy = (image[i + front] - image[i + back]) / 2;
        const gz = (image[i + up] - image[i + down]) / 2;
        const xx = image[right] + image[left] - twice;
        const yy = image[i + front] + image[i + back] - twice;
        const zz = image[i + up] + image[i + down] - twice;
        const xy = image[right + front] - image[right + back] - image[left + front] + image[left + back];
        const xz = image[right + up] - image[right + down] - image[left + up] + image[left + down];
        const yz =
          image[i + front + up] - image[i + front + down] - image[i + back + up] + image[i + back + down];
        const pure = gx * gx * xx + gy * gy * yy + gz * gz * zz;
        const mixed = (gx * gy * xy + gx * gz * xz + gy * gz * yz) / 2;
        curvature[i] = (pure + mixed) / (gx * gx + gy * gy + gz * gz + flatness);
      }
    }
  }
}

/** Whether a change of sign along one axis belongs to this voxel. A tie goes to the lower of the two. */
function crossesZero(before: number, here: number, after: number): boolean {
  const size = Math.abs(here);
  return (
    (before * here <= 0 && Math.abs(before) > size) ||
    (after * here <= 0 && after !== here && Math.abs(after) >= size)
  );
}

interface Slab {
  readonly blurred: Float32Array;
  /** Working space, at least as long as `blurred`. */
  readonly curvature: Float32Array;
  readonly size: Vec3;
  /** The slices to mark. The two beyond each end must be in the slab, unless the scan ends there. */
  readonly from: number;
  readonly to: number;
}

/** Marks the voxels where the gradient peaks as weak or strong, in an array laid out like the slab. */
export function markCandidates(marks: Uint8Array, slab: Slab, low: number, high: number): void {
  const { blurred: image, curvature, size, from, to } = slab;
  const [nx, ny, nz] = size;
  curvatureAlongGradient(image, size, curvature);
  for (let z = from, i = from * nx * ny; z < to; z++) {
    const down = z > 0 ? -nx * ny : 0;
    const up = z < nz - 1 ? nx * ny : 0;
    for (let y = 0; y < ny; y++) {
      const back = y > 0 ? -nx : 0;
      const front = y < ny - 1 ? nx : 0;
      for (let x = 0; x < nx; x++, i++) {
        const left = x > 0 ? i - 1 : i;
        const right = x < nx - 1 ? i + 1 : i;
        const gx = (image[right] - image[left]) / 2;
        const gy = (image[i + front] - image[i + back]) / 2;
        const gz = (image[i + up] - image[i + down]) / 2;
        const squared = gx * gx + gy * gy + gz * gz + flatness;
        if (squared <= low * low) continue;
        const thirdDerivative =
          gx * (curvature[right] - curvature[left]) +
          gy * (curvature[i + front] - curvature[i + back]) +
          gz * (curvature[i + up] - curvature[i + down]);
        if (
          thirdDerivative <= 0 &&
          (crossesZero(curvature[left], curvature[i], curvature[right]) ||
            crossesZero(curvature[i + back], curvature[i], curvature[i + front]) ||
            crossesZero(curvature[i + down], curvature[i], curvature[i + up]))
        ) {
          marks[i] = squared > high * high ? strongEdge : weakEdge;
        }
      }
    }
  }
}
