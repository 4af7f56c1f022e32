import { isDeepStrictEqual } from 'node:util';
import { listOrgans, loadChannels } from '@tomokit/datasets/node';
import { type OrganEvaluation, organFigures } from '@tomokit/experiments';
import { countMultiplyAdds } from '@tomokit/ops3d';
import {
  countOrganParameters,
  createSegmenter,
  organAblation,
  organPresets,
} from '@tomokit/organ-segmentation';
import { measure } from '@tomokit/report';
import { TomokitError } from '@tomokit/volume';
import { allowableCodes } from '@tomokit/volume/internal';
import { readVolume } from '@tomokit/volume-io/node';
import { choosePreset } from '../../models.js';
import { type Variant, casesNamed } from '../../study/plan.js';
import type { Studying } from '../../study/studying.js';
import { isSettings } from '../../training/recipe.js';
import type { TrainerChoice } from '../../training/trainer.js';

/** The settings of `recipe` that differ from those of `base`, so that `--config` decides all the others. */
function changesFrom(base: unknown, recipe: object): object {
  const changed = Object.entries(recipe).flatMap(([key, value]: [string, unknown]) => {
    const earlier = isSettings(base) ? base[key] : undefined;
    if (isDeepStrictEqual(earlier, value)) return [];
    return [[key, isSettings(value) ? changesFrom(earlier, value) : value] as const];
  });
  return Object.fromEntries(changed);
}

function variants({ preset: size = 'paper', config }: TrainerChoice): Variant[] {
  const isTiny = choosePreset({ paper: true, tiny: true }, size) === 'tiny';
  return organAblation.map(({ name: description, preset, tiny }) => {
    const name = description
      .toLowerCase()
      .replace('u-net', 'unet')
      .replace('sliding', '')
      .match(/\w+/g)!
      .join('-');
    if (!isTiny) return { name, description, choice: { preset, config } };
    const [nearest, base] = Object.entries(organPresets).find(([, recipe]) => recipe === tiny) ?? [
      'tiny',
      organPresets.tiny,
    ];
    return { name, description, choice: { preset: nearest, config, changes: changesFrom(base, tiny) } };
  });
}

export const studying: Studying<OrganEvaluation> = {
  async checkFolds(plan) {
    const lists = new Set<string>();
    for (const { train } of plan.folds) lists.add((await listOrgans(casesNamed(plan, train))).join(', '));
    if (lists.size === 1) return;
    const message = `the folds would learn different organs (${[...lists].join('; ')}): name the same ones for every case, as --labels does`;
    throw new TomokitError('bad-input', message);
  },
  foldCells: ({ summary }) => ({ 'Mean Dice': measure(summary.overall.dice.mean, 3) }),
  variants,
  async measureCost(model, entry) {
    const { image, prefer, volume } = entry;
    const isOfOrgans = model.metadata.task === 'organs';
    const scan = await (isOfOrgans ? readVolume(image, { prefer, volume }) : loadChannels(entry));
    const segmenter = createSegmenter(model);
    const startMs = performance.now();
    const segment = () => segmenter.segment(scan, { allow: allowableCodes });
    const multiplyAdds = await countMultiplyAdds(segment).finally(() => segmenter.dispose());
    return {
      parameters: countOrganParameters(model),
      multiplyAdds,
      seconds: (performance.now() - startMs) / 1000,
    };
  },
  figures(plan, sources, evaluations) {
    const backends = [...new Set(sources.flatMap(({ cost }) => cost?.backend ?? []))].join('; ');
    const [{ name }] = casesNamed(plan, plan.folds[0].test);
    const memory = plan.options.commandOf
      ? `Memory is the peak of a process that segments case ${name}`
      : `Memory needs a process of its own, so it is not measured; case ${name} was segmented`;
    return Promise.resolve({
      figures: evaluations.map((evaluation, i) => organFigures(evaluation, sources[i].cost)),
      note:
        'HD is the full Hausdorff distance; an organ that is missed or invented counts as the diagonal of the scan. ' +
        `${memory}, and time is that of the ` +
        `segmentation (${backends}). As in SCONet's paper, GFLOPs are the multiply-adds of the network in it.`,
    });
  },
};

/** One plan serves all folds, so they learn the same labels. */
export const studyingPlans: Studying<OrganEvaluation> = {
  ...studying,
  checkFolds: undefined,
  variants: ({ config }) => [
    { name: 'default', description: 'The default plan', choice: { preset: 'default', config } },
    { name: 'nnunet', description: "nnU-Net's plan and recipe", choice: { preset: 'nnunet', config } },
  ],
};
