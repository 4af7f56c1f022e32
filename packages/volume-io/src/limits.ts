import { TomokitError, type Vec3, voxelCount } from '@tomokit/volume';

/** The largest volume that is read or written. */
export const volumeLimits = { voxelsPerAxis: 32_767, voxels: 2 ** 30, bytes: 2 ** 31 } as const;

export function assertWithinLimits(size: Vec3, bytesPerVoxel: number): void {
  const voxels = voxelCount({ size });
  if (
    Math.max(...size) > volumeLimits.voxelsPerAxis ||
    voxels > volumeLimits.voxels ||
    voxels * bytesPerVoxel > volumeLimits.bytes
  ) {
    throw new TomokitError(
      'too-large',
      `${size.join('×')} voxels of ${8 * bytesPerVoxel} bits are past the limit (2 GiB, 2³⁰ voxels, 32,767 along an axis); crop or downsample the volume`,
    );
  }
}

/** The limit for a text header, and for the NIfTI extensions that are searched for label names. */
export const mostHeaderBytes = 2 ** 22;
/** The limit for bytes before the voxels: extensions, or another format's header. */
export const mostSkippedBytes = 2 ** 28;
/** The limit for padding after the voxels. More suggests a wrong header or a decompression bomb. */
export const mostTrailingBytes = 2 ** 20;
