import { join } from 'node:path';
import type { TrainingPatch } from '@tomokit/aneurysm-detection';
import { type GalleryPatch, renderPatchGallery } from '@tomokit/report';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

const leastPatches = 32;

const kindNames = { aneurysm: 'aneurysm', lost: 'aneurysm shifted out of sight', negative: 'negative' };

function toCard({ caseName, kind, image, label, patch, warp, foldedShare }: TrainingPatch): GalleryPatch {
  const fold = foldedShare > 0 ? `, ${(100 * foldedShare).toPrecision(2)}% folded` : '';
  return { image, label, caption: `${caseName}: ${kindNames[kind]}${fold}`, parameters: { patch, warp } };
}

function summarise(shown: readonly TrainingPatch[]): string[] {
  const count = (test: (patch: TrainingPatch) => boolean): number => shown.filter(test).length;
  return [
    `The first ${shown.length} patches, each projected along three axes, with its label outlined`,
    `Drawn on an aneurysm: ${count(({ kind }) => kind !== 'negative')}`,
    `Of those, shifted out of sight: ${count(({ kind }) => kind === 'lost')}`,
    `Folded by the spline: ${count(({ foldedShare }) => foldedShare > 0)}`,
  ];
}

export function renderPatches(shown: readonly TrainingPatch[]): string {
  return renderPatchGallery(shown.map(toCard), summarise(shown));
}

/** Returns a callback for each step, which writes the first patches of a new run to `patches.html`. */
export function startGallery(
  folder: string,
): (step: number, patches: () => TrainingPatch[]) => Promise<void> {
  const shown: TrainingPatch[] = [];
  return async (step, patches) => {
    const isResumed = step > 1 && shown.length === 0;
    if (isResumed || shown.length >= leastPatches) return;
    shown.push(...patches());
    await writeFileAtomically(join(folder, 'patches.html'), renderPatches(shown));
  };
}
