import { type OrganPreset, checkHounsfield } from '@tomokit/organ-segmentation';
import { renderSegmentationOverview } from '@tomokit/report';
import { labelMapOn, voxelCount } from '@tomokit/volume';
import type { Checking } from '../task.js';

export const checking: Checking = {
  errorCodes: ['not-hounsfield'],
  check({ scan, organs }, recipe) {
    const names = organs && { ...['background', ...organs.organs], [organs.ignore]: 'ignore' };
    return {
      findings: (recipe as OrganPreset).preprocessing.hounsfield ? checkHounsfield(scan) : [],
      caption: 'The labels on the scan',
      draw: () =>
        renderSegmentationOverview(
          scan,
          organs?.labels ?? labelMapOn(scan, new Uint8Array(voxelCount(scan))),
          { names },
        ),
    };
  },
};
