import type { Vec3 } from '@tomokit/volume';

/** From linear sRGB to XYZ, as shares of its white, D65. */
const toXyz = [
  [0.433953, 0.376219, 0.189828],
  [0.212671, 0.71516, 0.072169],
  [0.017758, 0.109477, 0.872765],
];

/** An sRGB colour in DICOM's scaling of CIELab. The white is D65, as DCMTK, 3D Slicer and OHIF take it. */
export function cielabOf(colour: Vec3): number[] {
  const linear = colour.map((part) => (part > 0.04045 ? ((part + 0.055) / 1.055) ** 2.4 : part / 12.92));
  const [x, y, z] = toXyz
    .map((row) => row.reduce((sum, weight, i) => sum + weight * linear[i], 0))
    .map((share) => (share > 0.008856 ? Math.cbrt(share) : 7.787 * share + 16 / 116));
  const scaled = [(116 * y - 16) / 100, (500 * (x - y) + 128) / 255, (200 * (y - z) + 128) / 255];
  return scaled.map((share) => Math.round(0xffff * Math.min(1, Math.max(0, share))));
}
