import { resampleVolume } from '@tomokit/transforms';
import { type Volume, perAxis, percentiles, spacingMm, volumeOn, withSpacing } from '@tomokit/volume';

/** Fine enough to show the dark tables of the skull. */
const surveyMm = 1;
/** Brighter things, such as arteries and faulty voxels, count as this bright. */
const brightest = 2;

/** In a survey, anything dimmer is air or bone. */
export const airLevel = 0.3;

/** The scan at about 1 mm, scaled so that the background is 0 and typical tissue is 1. */
export async function surveyScan(scan: Volume): Promise<Volume<Float32Array>> {
  const spacing = spacingMm(scan.affine);
  const grid = withSpacing(
    scan,
    perAxis((axis) => Math.max(surveyMm, spacing[axis])),
  );
  const { data } = await resampleVolume(scan, { grid });
  const [floor, ceiling] = percentiles(data, [1, 99]);
  if (ceiling === floor) return volumeOn(grid, data.fill(0));
  // The median of what is clearly not air does not depend on how much air the field of view holds.
  const [tissue] = percentiles(data, [50], { above: floor + (ceiling - floor) / 5 });
  for (let i = 0; i < data.length; i++)
    data[i] = Math.max(0, Math.min(brightest, (data[i] - floor) / (tissue - floor)));
  return volumeOn(grid, data);
}
