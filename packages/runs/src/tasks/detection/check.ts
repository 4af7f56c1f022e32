import { type AneurysmRecipe, checkAneurysms } from '@tomokit/aneurysm-detection';
import { renderDetectionOverview } from '@tomokit/report';
import { formatQuantity } from '@tomokit/volume/internal';
import { countOf } from '../../listeners.js';
import type { Checking } from '../task.js';

export const checking: Checking = {
  usesBackend: true,
  errorCodes: ['aneurysm-outside-head', 'aneurysm-outside-mask'],
  async check({ scan, lesions }, recipe) {
    const { aneurysms = [], ignored = [] } = lesions ?? {};
    const { skullStrip } = (recipe as AneurysmRecipe).processing;
    const { mask, keptMl, findings } = await checkAneurysms({ scan, aneurysms }, { skullStrip });
    const circles = [...aneurysms, ...ignored].map(({ centre, radiusMm }) => ({
      centre,
      sizeMm: 2 * radiusMm,
    }));
    const counts =
      countOf(aneurysms.length, 'aneurysm') +
      (ignored.length > 0 ? ` and then ${ignored.length} ignored` : '');
    return {
      findings,
      caption: `The annotation on the ${formatQuantity(keptMl)} ml that the skull strip keeps`,
      draw: () =>
        renderDetectionOverview(scan, circles, {
          searched: mask,
          caption: lesions ? counts : 'no annotation',
        }),
    };
  },
};
