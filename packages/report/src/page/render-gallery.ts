import type { LabelMap, Volume } from '@tomokit/volume';
import { renderPatchPicture } from '../pictures/patch-picture.js';
import { type LabelledPoints, renderPointsPicture } from '../pictures/points-picture.js';
import { colourOf, renderSegmentationOverview } from '../pictures/segmentation-overview.js';
import { type Markup, markup } from './markup.js';
import { figure, list, page } from './parts.js';

/** The text under a gallery's picture. */
export interface GalleryCard {
  readonly caption: string;
  /** Shown as JSON under the picture. */
  readonly parameters: object;
}

/** One training patch of a gallery. */
export interface GalleryPatch extends GalleryCard {
  /** A cube with values from 0 to 1, and its label on the same grid. */
  readonly image: Volume;
  readonly label: LabelMap;
}

/** One sample of an organ gallery: a point cloud with its query points, or a patch with its label map. */
export type GalleryOrgans = GalleryCard &
  (LabelledPoints | { readonly image: Volume; readonly labels: LabelMap });

function gallery<Shown extends GalleryCard>(
  shown: readonly Shown[],
  widthRem: number,
  draw: (one: Shown) => Uint8Array,
): Markup {
  const cards = shown.map(
    (one) =>
      markup`<div style="width: ${widthRem}rem">${figure({ caption: one.caption, png: draw(one) })}
<details><summary>Parameters</summary><code>${JSON.stringify(one.parameters)}</code></details></div>\n`,
  );
  return markup`<div class="beside" style="align-items: start">${cards}</div>`;
}

/** One HTML page of training patches, each with the parameters that made it. */
export function renderPatchGallery(patches: readonly GalleryPatch[], summary: readonly string[]): string {
  return page('Training patches', [
    list(summary),
    gallery(patches, 19, ({ image, label }) => renderPatchPicture(image, label)),
  ]);
}

/**
 * One HTML page of an organ network's training samples, each with the parameters that made it. `names[i]` is
 * the name of label i, with the background at 0. Higher labels mark ignored voxels.
 */
export function renderOrganGallery(
  samples: readonly GalleryOrgans[],
  names: readonly string[],
  summary: readonly string[],
): string {
  const keys = names
    .slice(1)
    .map(
      (name, i) =>
        markup` <span class="key" style="background: rgb(${colourOf(i + 1).join()})"></span>${name}`,
    );
  return page('Training samples', [
    list(summary),
    markup`<p>${keys}</p>`,
    gallery(samples, 33, (sample) =>
      'image' in sample
        ? renderSegmentationOverview(sample.image, sample.labels, { names })
        : renderPointsPicture({
            ...sample,
            labels: Array.from(sample.labels, (n) => (n < names.length ? n : 0)),
          }),
    ),
  ]);
}
