import type { LabelMap, Volume } from '@tomokit/volume';
import { renderPatchPicture } from '../pictures/patch-picture.js';
import { markup } from './markup.js';
import { figure, list, page } from './parts.js';

export interface GalleryPatch {
  /** A cube with values from 0 to 1, and its label on the same grid. */
  readonly image: Volume;
  readonly label: LabelMap;
  readonly caption: string;
  /** Shown as JSON under the picture. */
  readonly parameters: object;
}

/** One HTML page of training patches, each with the parameters that made it. */
export function renderPatchGallery(patches: readonly GalleryPatch[], summary: readonly string[]): string {
  const cards = patches.map(
    ({ image, label, caption, parameters }) =>
      markup`<div style="width: 19rem">${figure({ caption, png: renderPatchPicture(image, label) })}
<details><summary>Parameters</summary><code>${JSON.stringify(parameters)}</code></details></div>\n`,
  );
  return page('Training patches', [
    list(summary),
    markup`<div class="beside" style="align-items: start">${cards}</div>`,
  ]);
}
