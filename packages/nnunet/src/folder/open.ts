import type { Card } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import { checkOptions } from '@tomokit/volume/internal';
import { type NnunetChoices, chooseFolds, configureNnunet } from '../configure.js';
import type { NnunetModel } from '../model.js';
import type { Settings } from '../settings.js';
import { nnunetCitation, totalSegmentatorTasks } from '../totalsegmentator/tasks.js';
import {
  type Files,
  type NnunetFiles,
  chooseFolder,
  findPreviousStage,
  readSmallFile,
  toFiles,
} from './files.js';
import { type OpenStage, openStage, usualFolds } from './stage.js';

/** Which model of a folder to open, and how to run it. */
export interface OpenOptions extends Omit<NnunetChoices, 'postprocessing'> {
  /** Which of several configurations to open: the end of its folder's name, such as `3d_fullres`. */
  readonly configuration?: string;
  /** The file in each fold. Default `checkpoint_final.pth`. */
  readonly checkpoint?: string;
  /** The bytes of a `postprocessing.pkl`, or `true` for the one in the model's folder. */
  readonly postprocessing?: Uint8Array | true;
}

export function modelOf(
  stages: readonly OpenStage[],
  labels: readonly string[],
  preprocessing: Settings,
  card: Card,
): NnunetModel {
  const byName = <Value>(valueOf: (one: OpenStage) => Value) =>
    Object.fromEntries(stages.map((one) => [one.stage.name, valueOf(one)]));
  const checksums = byName(({ checksums }) => checksums);
  return {
    metadata: {
      task: 'segmentation',
      architecture: { networks: byName(({ network }) => network) },
      preprocessing,
      labels,
      card: JSON.parse(JSON.stringify({ ...card, checksums })) as object,
    },
    weights: {},
    readFold: (name, fold) => stages.find(({ stage }) => stage.name === name)!.readFold(fold),
  };
}

function findPostprocessing(files: Files, folder: string): Promise<Uint8Array> {
  const found = [...files.keys()].filter(
    (path) => path.startsWith(folder) && /(^|\/)postprocessing\.pkl$/.test(path),
  );
  if (found.length === 1) return readSmallFile(files, found[0]);
  const problem =
    found.length === 0 ? 'no postprocessing.pkl' : `several postprocessings (${found.join(', ')})`;
  throw new TomokitError('bad-argument', `the model has ${problem}: name the file`);
}

export async function openFolder(files: Files, folder: string, options: OpenOptions): Promise<NnunetModel> {
  const { checkpoint, folds: asked, postprocessing } = options;
  const folds = (all: string[]) => (asked ? chooseFolds(all, asked) : usualFolds(all));
  const stages = [await openStage(files, folder, { checkpoint, folds })];
  const [{ dataset, datasetName }] = stages;
  for (let name; (name = stages[0].previousStage);) {
    if (stages.length > 3)
      throw new TomokitError('bad-input', 'the stages of the cascade go round in a circle');
    const previous = await openStage(files, findPreviousStage(files, folder, name), {
      checkpoint,
      folds: (all) => (asked?.every((fold) => all.includes(`${fold}`)) ? folds(all) : usualFolds(all)),
    });
    if (previous.dataset.labels.join() !== dataset.labels.join() || previous.stage.name !== name)
      throw new TomokitError('bad-input', `the ${name} beside this cascade is not its first stage`);
    stages.unshift(previous);
  }
  const { channels, regions, labels, about } = dataset;
  const model = modelOf(
    stages,
    labels,
    {
      kind: 'nnunet',
      channels,
      stages: stages.map(({ stage }) => stage),
      tileStep: 0.5,
      ...(regions && { regions }),
    },
    {
      name: datasetName,
      description: [
        about.description,
        `An nnU-Net, ${stages.at(-1)!.stage.name}. Cite ${nnunetCitation}.`,
      ].join(' '),
      data: [
        {
          name: datasetName ?? 'Its data set',
          use: about.cases ? `${about.cases} training cases` : undefined,
          credit: about.citation,
          terms: about.licence,
        },
      ],
      // Published weights keep their licence when they are given as a folder.
      ...Object.values(totalSegmentatorTasks).find(({ parts }) =>
        parts.some((part) => part.folder === datasetName),
      )?.card,
    },
  );
  return configureNnunet(model, {
    ...options,
    postprocessing: postprocessing === true ? await findPostprocessing(files, folder) : postprocessing,
  });
}

/**
 * Opens an nnU-Net v2 results folder or its zip. Whatever tomokit cannot run exactly is refused now, by name.
 * The weights stay in their files until they are used. Nothing in a checkpoint is run.
 */
export async function openNnunet(given: NnunetFiles, options: OpenOptions = {}): Promise<NnunetModel> {
  checkOptions(options, '{ folds: [0] }');
  const files = await toFiles(given);
  return openFolder(files, chooseFolder(files, options.configuration), options);
}
