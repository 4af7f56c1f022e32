import { type CheckedCase, loadChannels } from '@tomokit/datasets/node';
import { type OrganPreset, checkHounsfield } from '@tomokit/organ-segmentation';
import { renderSegmentationOverview } from '@tomokit/report';
import { labelMapOn, valueRange, voxelCount } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { Checking } from '../task.js';

function overlayOf({ scan, organs }: CheckedCase) {
  const names = organs && { ...['background', ...organs.organs], [organs.ignore]: 'ignore' };
  const labels = () => organs?.labels ?? labelMapOn(scan, new Uint8Array(voxelCount(scan)));
  return {
    caption: 'The labels on the scan',
    draw: () => renderSegmentationOverview(scan, labels(), { names }),
  };
}

export const checking: Checking = {
  errorCodes: ['not-hounsfield'],
  check: (checked, recipe) => ({
    ...overlayOf(checked),
    findings: (recipe as OrganPreset).preprocessing.hounsfield ? checkHounsfield(checked.scan) : [],
  }),
};

export const checkingChannels: Checking = {
  errorCodes: [],
  async check(checked) {
    const { channelNames: names = [] } = checked.entry;
    // A missing channel has already been reported as a fault of the manifest.
    const isWhole = checked.entry.channelFiles?.every(Boolean) ?? names.length > 1;
    const channels = isWhole ? await loadChannels(checked.entry) : [];
    const blank = names.filter((_, i) => channels[i] && new Set(valueRange(channels[i].data)).size === 1);
    return {
      ...overlayOf(checked),
      findings: blank.map((name) => warning('blank-channel', `its ${name} is blank`)),
    };
  },
};
