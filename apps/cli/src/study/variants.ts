import { isDeepStrictEqual } from 'node:util';
import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import { TomokitError } from '@tomokit/volume';
import { isSettings } from '../cohort/recipe.js';
import { choosePreset } from '../models.js';
import type { TaskName } from '../options.js';
import type { StudyOptions } from './options.js';
import type { Variant } from './plan.js';

async function aneurysmVariants({ preset, config }: StudyOptions): Promise<Variant[]> {
  const { aneurysmAblation, aneurysmPresets } = await import('@tomokit/aneurysm-detection');
  return aneurysmAblation(aneurysmPresets.default).map(({ name, description }, i) => {
    const vary = (base: object) => aneurysmAblation(base as AneurysmRecipe)[i].recipe;
    return { name, description, choice: { preset, config, ...(name !== 'base' && { vary }) } };
  });
}

/** The settings of `recipe` that differ from those of `base`, so that `--config` decides all the others. */
function changesFrom(base: unknown, recipe: object): object {
  const changed = Object.entries(recipe).flatMap(([key, value]: [string, unknown]) => {
    const earlier = isSettings(base) ? base[key] : undefined;
    if (isDeepStrictEqual(earlier, value)) return [];
    return [[key, isSettings(value) ? changesFrom(earlier, value) : value] as const];
  });
  return Object.fromEntries(changed);
}

async function organVariants({ preset: size = 'paper', config }: StudyOptions): Promise<Variant[]> {
  const { organAblation, organPresets } = await import('@tomokit/organ-segmentation');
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

/** The variants that `list` names, in its order. Default: the paper's. */
export async function chooseVariants(
  task: TaskName,
  options: StudyOptions,
  list?: string,
): Promise<Variant[]> {
  const all = await (task === 'aneurysm' ? aneurysmVariants : organVariants)(options);
  if (list === undefined) return all.filter(({ name }) => name !== 'base');
  const chosen = list.split(',').map((word) => {
    const variant = all.find(({ name }) => name.toLowerCase() === word.trim().toLowerCase());
    if (variant) return variant;
    const names = all.map(({ name }) => name).join(', ');
    throw new TomokitError('bad-argument', `there is no variant "${word}": choose from ${names}`);
  });
  return [...new Set(chosen)];
}
