import { blurVolume } from '@tomokit/transforms';
import { type Vec3, type Volume, perAxis, percentiles, spacingMm } from '@tomokit/volume';
import type { Side, Skull } from './find-skull.js';
import { gradientMagnitude } from './gradient.js';
import { type Spans, ball, erode, fillBetweenMarks } from './spans.js';
import { airLevel } from './survey.js';

const paper = { sigmaVoxels: 3, radiusVoxels: 2 };

/** Gradient, fill and erosion with the paper's settings, which are in voxels whatever the spacing. */
export async function paperSpans(scan: Volume, percentile = 80, erosions = 20): Promise<Spans> {
  const gradient = await gradientMagnitude(
    scan,
    perAxis(() => paper.sigmaVoxels),
  );
  const [threshold] = percentiles(gradient, [percentile]);
  const marks = new Uint8Array(gradient.length);
  for (let i = 0; i < marks.length; i++) marks[i] = gradient[i] >= threshold ? 1 : 0;
  const element = ball(paper.radiusVoxels, [1, 1, 1]);
  let spans = fillBetweenMarks(marks, scan.size);
  for (let erosion = 0; erosion < erosions; erosion++) spans = erode(spans, element);
  return spans;
}

/**
 * The gradient at a step from air to the dimmest tissue. A percentile would move with the amount of air in the
 * field of view, down into the noise or up past the skin.
 */
const edgeLevel = airLevel / Math.sqrt(2 * Math.PI);

function clearSide(marks: Uint8Array, [width, height, depth]: Vec3, { axis, index }: Side): void {
  for (let z = 0; z < depth; z++) {
    if (axis === 1) marks.fill(0, (z * height + index) * width, (z * height + index + 1) * width);
    else for (let y = 0; y < height; y++) marks[(z * height + y) * width + index] = 0;
  }
}

/** Gradient, fill and erosion with settings in millimetres, on the output of `surveyScan`. */
export async function surveySpans(
  survey: Volume<Float32Array>,
  { hasCrown, grazedSides }: Skull,
  { sigmaMm, depthMm }: { sigmaMm: number; depthMm: number },
): Promise<Spans> {
  const spacing = spacingMm(survey.affine);
  const sigmaVoxels = perAxis((axis) => sigmaMm / spacing[axis]);
  const gradient = await gradientMagnitude(survey, sigmaVoxels);
  const { data: smooth } = await blurVolume(survey, sigmaVoxels);
  const marks = new Uint8Array(gradient.length);
  // Tissue is marked too, as a line that the field of view cuts has no edge at that end.
  for (let i = 0; i < marks.length; i++) marks[i] = gradient[i] >= edgeLevel || smooth[i] > airLevel ? 1 : 0;
  for (const side of grazedSides) clearSide(marks, survey.size, side);
  // Below the head and above a slab is padding or faded signal, not skin, so erosion does not start there.
  const element = ball(depthMm, spacing).filter(({ dz }) => dz === 0 || (dz > 0 && hasCrown));
  return erode(fillBetweenMarks(marks, survey.size), element);
}
