// What a user should know before trusting a result.
import { type Finding, TomokitError, type Volume, axisCodes, valueRange } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import type { Settings } from './settings.js';

/** nnU-Net's own trainers, which change only how a network learns. */
const ownTrainer =
  /^nnUNetTrainer(_?(\d+epochs?|NoMirroring|BN|onlyMirror01|NoDA|DA5(ord0|Segord0)?|DAOrd0|DASegOrd0|noDummy2DDA|CELoss|Dice(CE)?Loss|(Dice)?TopK?k?10Loss(LS01)?|noSmooth|CosAnneal|warmup|(Vanilla)?Ada[mn](\den\d)?|NoDeepSupervision|probabilisticOversampling(_\d+)?))*$/;

export function checkScan(
  channels: readonly Volume[],
  { stages, channels: names, totalSegmentator }: Settings,
): Finding[] {
  const findings: Finding[] = [];
  for (const [index, { data }] of channels.entries()) {
    const isFloat = data instanceof Float32Array || data instanceof Float64Array;
    for (let i = 0; isFloat && i < data.length; i++) {
      if (Number.isFinite(data[i])) continue;
      throw new TomokitError(
        'bad-input',
        `a voxel of ${channels.length > 1 ? names[index] : 'the scan'} holds ${data[i]}`,
      );
    }
    const { clip: [low] = [0] } = stages[0].normalisation[index];
    if (low > -30 || !/^ct$/i.test(names[index]) || data.some((value) => value < 0)) continue;
    const values = `${valueRange(data)
      .map((value) => Number(value.toPrecision(4)))
      .join(' to ')}`;
    const message = `the scan's values (${values}) are never negative, and the model expects a CT in Hounsfield units`;
    findings.push(warning('not-hounsfield', message));
  }
  if (!totalSegmentator && stages.some(({ axes }) => axes === null)) {
    const own = axisCodes(channels[0].affine);
    const message = `the scan is stored as ${own}, and this model, as in nnU-Net, takes it as stored. If the training scans were stored otherwise, the labels are wrong: give their order with --axes (\`tomokit info\` shows it)`;
    findings.push(warning('axes-unknown', message));
  }
  return findings;
}

const note = (code: string, message: string): Finding => ({ severity: 'note', code, message });

export function checkSettings(
  { stages, structures, totalSegmentator }: Settings,
  labels: readonly string[],
): Finding[] {
  const findings: Finding[] = [];
  const trainer = stages.find(({ trainer }) => !ownTrainer.test(trainer))?.trainer;
  if (trainer) {
    const message = `the trainer ${JSON.stringify(trainer)} is not one of nnU-Net's. Its weights fit the network of plans.json, which is run; compare one result with nnU-Net's`;
    findings.push(warning('custom-trainer', message));
  }
  if (structures && totalSegmentator && !totalSegmentator.locator && labels.length > 2) {
    const message =
      'the whole scan was labelled, as the coarse model that first locates the structures is absent';
    findings.push(note('not-located', message));
  }
  return findings;
}
