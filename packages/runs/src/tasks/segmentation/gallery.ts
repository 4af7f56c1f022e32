import type { OrganSample } from '@tomokit/organ-segmentation';
import { type GalleryOrgans, renderOrganGallery } from '@tomokit/report';

const layouts = {
  points:
    'Above: the contour points. Below: the queries, grey outside the organs. Axial, coronal and sagittal projections',
  patches: 'Three planes through each patch, with its labels',
};

function toCards(sample: OrganSample): GalleryOrgans[] {
  const caption = `${sample.caseName}, step ${sample.step}`;
  if (sample.kind === 'patches') return sample.patches.map((patch) => ({ ...patch, caption }));
  const { positions, labels, names } = sample;
  const share = labels.filter((label) => label > 0 && label < names.length).length / labels.length;
  const counts = `${positions.length / 3} points; ${labels.length} queries, ${Math.round(100 * share)}% in organs`;
  return [{ ...sample, caption: `${caption}: ${counts}` }];
}

/** A page of the first `count` clouds or patches of these steps. */
export function renderOrganSamples(samples: readonly OrganSample[], count: number): string {
  const [{ kind, names }] = samples;
  const cards = samples.flatMap(toCards).slice(0, count);
  return renderOrganGallery(cards, names, [`The first ${cards.length} samples, as augmented`, layouts[kind]]);
}
