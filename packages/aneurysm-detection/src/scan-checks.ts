import { checkFinite } from '@tomokit/training/internal';
import { type Grid, TomokitError, type Volume, percentiles, spacingMm, valueRange } from '@tomokit/volume';
import { arteryPercentile, sampleValues } from './levels.js';

/** Over twice a head. The network's grid grows with the extent, whatever the number of voxels. */
const maxExtentMm = 600;
/** Less than this holds no aneurysm with its vessel. */
const minExtentMm = 3;

/** Refuses a grid that cannot be of a head. */
export function checkExtent({ size, affine }: Grid): void {
  const extentMm = spacingMm(affine).map((mm, axis) => mm * size[axis]);
  const tooLarge = Math.max(...extentMm) > maxExtentMm;
  if (tooLarge || Math.min(...extentMm) < minExtentMm) {
    throw new TomokitError(
      tooLarge ? 'too-large' : 'bad-input',
      `the scan spans ${extentMm.map((mm) => Number(mm.toPrecision(3))).join('×')} mm, and each side must be ` +
        `${minExtentMm} to ${maxExtentMm} mm: check that it is a 3D scan of a head, with its spacing in millimetres`,
    );
  }
}

/** Refuses a scan that cannot be an angiogram of a head. Gives its lowest value. */
export function checkScan(scan: Volume): number {
  checkExtent(scan);
  checkFinite(scan, 'the scan', '0');
  const [min, max] = valueRange(scan.data);
  if (min === max) throw new TomokitError('bad-input', `the scan is constant: every voxel is ${min}`);
  return min;
}

const hounsfield = { air: -1000, lung: -500, fat: -100, soft: [-130, 150] };
/** In CT, even metal is only about 3 times as far above soft tissue as air is below. MR arteries are more. */
const mostCtContrast = 3.5;
const mostBoneContrast = 1;

/** Whether the values are Hounsfield units, windowed or not. An angiogram with an offset is not mistaken for them. */
export function looksLikeCt(scan: Volume): boolean {
  const sample = sampleValues(scan);
  const [lowest, highest] = valueRange(sample);
  if (lowest > hounsfield.fat || !Number.isFinite(highest - lowest)) return false;
  const [dark, bright] = percentiles(sample, [0.5, arteryPercentile(scan)]);
  const above = Math.max(dark, hounsfield.lung);
  if (dark > hounsfield.fat || bright <= above) return false;
  // The 75th percentile stands for soft tissue, since the median may be fat.
  const [soft] = percentiles(sample, [75], { above });
  // Air is taken from `lowest`, not `dark`: a crop from inside the body has only specks of gas.
  const contrast = (bright - soft) / (soft - Math.max(lowest, hounsfield.air));
  // A skull, or a head with little else, has bone where soft tissue would be.
  const isBony = Math.abs(dark - hounsfield.air) < 50 && contrast < mostBoneContrast;
  return soft >= hounsfield.soft[0] && (isBony || (soft <= hounsfield.soft[1] && contrast < mostCtContrast));
}
