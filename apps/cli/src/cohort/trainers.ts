import type { Case } from '@tomokit/datasets';
import type { ModelFile } from '@tomokit/model-file';
import type { ArrayCache } from '@tomokit/training';
import { type TaskOptions, TomokitError, aboutFile, reorientLike, valueRange } from '@tomokit/volume';
import { choosePreset } from '../models.js';
import type { TaskName } from '../options.js';
import { printNote } from '../output.js';

export interface StepRecord {
  readonly step: number;
  readonly loss: number;
}

interface TrainerOptions extends TaskOptions {
  readonly seed: number;
  readonly steps?: number;
  readonly epochs?: number;
  readonly cache: ArrayCache;
  readonly onStep: (record: StepRecord) => void;
}

/** Joins a data set's files to a pipeline's training. */
export interface Trainer {
  /** The manifest's column that holds the reference. */
  readonly column: 'annotation' | 'label';
  readonly readReference: (entry: Case) => Promise<unknown>;
  train(cases: readonly Case[], options: TrainerOptions): Promise<ModelFile>;
}

async function aneurysmTrainer(presetName: string): Promise<Trainer> {
  const { aneurysmPresets, trainAneurysmModel } = await import('@tomokit/aneurysm-detection');
  const { loadAneurysms } = await import('@tomokit/datasets/node');
  const { readVolume } = await import('@tomokit/volume-io/node');
  const preset = choosePreset(aneurysmPresets, presetName);
  const toSource = (entry: Case) => ({
    name: entry.name,
    load: async () => ({ scan: await readVolume(entry.image), aneurysms: await loadAneurysms(entry) }),
  });
  return {
    column: 'annotation',
    readReference: loadAneurysms,
    train: (cases, options) =>
      trainAneurysmModel(cases.map(toSource), {
        ...options,
        preset,
        onFinding: ({ severity, message }) => severity === 'warning' && printNote(`warning: ${message}`),
      }),
  };
}

async function organTrainer(presetName: string): Promise<Trainer> {
  const { organPresets, trainOrganModel } = await import('@tomokit/organ-segmentation');
  const { readLabelMap, readVolume, readVolumeInfo } = await import('@tomokit/volume-io/node');
  const preset = choosePreset(organPresets, presetName);
  const names = organPresets[preset].labels;
  const readLabels = ({ image, label = '' }: Case) =>
    aboutFile(label, async () => {
      const labels = reorientLike(await readLabelMap(label), await readVolumeInfo(image));
      const [, highest] = valueRange(labels.data);
      if (highest < names.length) return labels;
      const known = names.map((name, value) => `${value} ${name}`).join(', ');
      throw new TomokitError('bad-input', `it holds the label ${highest}: renumber it to ${known}`);
    });
  const toSource = (entry: Case) => ({
    name: entry.name,
    load: async () => ({ scan: await readVolume(entry.image), labels: await readLabels(entry) }),
  });
  return {
    column: 'label',
    readReference: readLabels,
    train: (cases, options) => trainOrganModel(cases.map(toSource), { ...options, preset }),
  };
}

export const trainers: Record<TaskName, (preset: string) => Promise<Trainer>> = {
  aneurysm: aneurysmTrainer,
  organs: organTrainer,
};
