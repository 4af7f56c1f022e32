import { TomokitError, aboutFile } from '@tomokit/volume';
import { choosePreset } from '../models.js';

export interface RecipeChoice {
  readonly preset: string;
  /** A YAML or JSON file of the settings that differ from the preset. */
  readonly config?: string;
}

type Settings = Record<string, unknown>;

const isSettings = (value: unknown): value is Settings => value instanceof Object && !Array.isArray(value);

/** A group that names its `kind` is one of several shapes, so it replaces the preset's whole. */
function changed(base: unknown, changes: unknown): unknown {
  if (!isSettings(base) || !isSettings(changes)) return changes;
  if ('kind' in changes && changes.kind !== base.kind) return changes;
  const entries = Object.entries(changes).map(([key, value]) => [key, changed(base[key], value)] as const);
  return { ...base, ...Object.fromEntries(entries) };
}

async function readSettings(path: string): Promise<Settings> {
  const { readText } = await import('@tomokit/volume-io/node');
  const { parse } = await import('yaml');
  const text = await readText(path);
  if (text.length > 2 ** 16)
    throw new TomokitError('too-large', 'this is past the limit of 64 KiB for settings');
  let settings: unknown;
  try {
    settings = parse(text, { logLevel: 'error' });
  } catch (cause) {
    const reason = (cause as Error).message.replace(/:?\n.*/s, '');
    throw new TomokitError('bad-input', `this is not valid YAML: ${reason}`, { cause });
  }
  if (isSettings(settings)) return settings;
  throw new TomokitError('bad-input', 'this holds no settings; write them as in "training: { rate: 0.001 }"');
}

/** The preset with the file's changes. `check` is the pipeline's, and throws for any unknown key or bad value. */
export async function chooseRecipe<Name extends string, Recipe>(
  presets: Record<Name, Recipe>,
  { preset, config }: RecipeChoice,
  check: (recipe: Recipe) => unknown,
): Promise<Name | Recipe> {
  const name = choosePreset(presets, preset);
  if (config === undefined) return name;
  return aboutFile(config, async () => {
    const settings = await readSettings(config);
    if ('labels' in settings) {
      throw new TomokitError(
        'bad-input',
        'labels are not set here: the data set names them, or --labels does',
      );
    }
    const recipe = changed(presets[name], settings) as Recipe;
    check(recipe);
    return recipe;
  });
}
