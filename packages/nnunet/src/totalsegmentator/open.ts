import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { chooseFolds, configureNnunet, findStructures } from '../configure.js';
import { type Files, chooseFolder, modelFolders } from '../folder/files.js';
import { type OpenOptions, modelOf } from '../folder/open.js';
import { type OpenStage, openStage, usualFolds } from '../folder/stage.js';
import type { NnunetModel } from '../model.js';
import {
  type TotalSegmentatorName,
  type TotalSegmentatorPart,
  type TotalSegmentatorTask,
  totalSegmentatorTasks,
} from './tasks.js';

/** How to run one of TotalSegmentator's models. */
export interface TotalSegmentatorOptions extends OpenOptions {
  /** The interpolation order for resampling the scan. Default 1; TotalSegmentator used 3 before 2.16. */
  readonly resamplingOrder?: 1 | 3;
}

/** The files of a part's folder and what to call it, or nothing if it is absent. */
type FindPart = (part: TotalSegmentatorPart) => Promise<{ files: Files; path: string } | undefined>;

async function openPart(
  files: Files,
  part: TotalSegmentatorPart,
  task: TotalSegmentatorTask,
  { checkpoint, folds = task.folds }: OpenOptions,
): Promise<OpenStage> {
  const usual = modelFolders(files).find((one) => one.endsWith(`${task.trainer}__nnUNetPlans__3d_fullres/`));
  const opened = await openStage(files, usual ?? chooseFolder(files), {
    checkpoint,
    folds: (all) => (folds ? chooseFolds(all, folds) : usualFolds(all)),
  });
  const { stage, dataset } = opened;
  if (stage.paints || stage.previousLabels > 0 || dataset.channels.length > 1)
    throw new TomokitError(
      'bad-input',
      "this is not TotalSegmentator's: it has regions, stages or several channels",
    );
  // As in TotalSegmentator, its own table names the outputs, and any further ones are dropped.
  const all = task.parts.flatMap(({ structures }) => structures);
  const outputs = stage.outputs.map((output) => all.indexOf(part.structures[output - 1]) + 1);
  // The wrapper hands nnU-Net a scan in the order RAS.
  return { ...opened, stage: { ...stage, name: part.folder, axes: 'RAS', outputs, mirrorAxes: [] } };
}

export async function openTotalSegmentator(
  name: TotalSegmentatorName,
  find: FindPart,
  options: TotalSegmentatorOptions,
): Promise<NnunetModel> {
  const task = totalSegmentatorTasks[name];
  const { postprocessing, configuration } = options;
  if (postprocessing === true || configuration !== undefined)
    throw new TomokitError('bad-argument', `${name} has one configuration, and no postprocessing of its own`);
  const labels = ['background', ...task.parts.flatMap(({ structures }) => structures)];
  const asked =
    options.structures && findStructures({ labels }, options.structures).map((label) => labels[label]);
  const open = async (part: TotalSegmentatorPart, of: TotalSegmentatorTask, choices: OpenOptions) => {
    const found = await find(part);
    return found && aboutFile(found.path, () => openPart(found.files, part, of, choices));
  };
  const parts: OpenStage[] = [];
  for (const part of task.parts.filter(
    ({ structures }) => asked?.some((one) => structures.includes(one)) ?? true,
  )) {
    const opened = await open(part, task, options);
    if (!opened)
      throw new TomokitError(
        'file-system',
        `${name} lacks ${part.folder}: run \`tomokit model fetch ${name}\` once`,
      );
    parts.push(opened);
  }
  const coarse = asked && task.locator && totalSegmentatorTasks[task.locator];
  const found = coarse && (await open(coarse.parts[0], coarse, {}));
  const locator = found && { ...found, stage: { ...found.stage, name: 'locator' } };
  const model = modelOf(
    locator ? [locator, ...parts] : parts,
    labels,
    {
      kind: 'nnunet',
      channels: [task.channel],
      stages: parts.map(({ stage }) => stage),
      tileStep: task.tileStep,
      totalSegmentator: {
        spacingMm: [...task.spacingMm],
        order: options.resamplingOrder ?? 1,
        ...(locator && { locator: { spacingMm: [...coarse.spacingMm], stage: locator.stage } }),
      },
    },
    { name, ...task.card },
  );
  return configureNnunet(model, { ...options, postprocessing });
}
