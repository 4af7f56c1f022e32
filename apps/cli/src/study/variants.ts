import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import { TomokitError } from '@tomokit/volume';
import { createTrainer } from '../cohort/trainers.js';
import type { TaskName } from '../options.js';
import type { StudyOptions } from './options.js';
import type { Variant } from './plan.js';

async function aneurysmVariants({ preset, config }: StudyOptions): Promise<Variant[]> {
  const { aneurysmAblation } = await import('@tomokit/aneurysm-detection');
  const { recipe: base } = await createTrainer('aneurysm', { preset, config });
  return aneurysmAblation(base as AneurysmRecipe).map(({ recipe, ...variant }) => ({
    ...variant,
    choice: { preset, changes: recipe },
  }));
}

async function organVariants({ preset, config }: StudyOptions): Promise<Variant[]> {
  throw new TomokitError('unsupported', `organs ${preset} ${config}`);
}

/** The variants that `list` names, in its order. Default: the paper's. */
export async function chooseVariants(task: TaskName, options: StudyOptions, list?: string): Promise<Variant[]> {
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
