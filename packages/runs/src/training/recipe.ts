import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { LineCounter, isMap, isScalar, parseDocument } from 'yaml';
import type { ZodType, core } from 'zod';

/** A preset, and changes to it. */
export interface RecipeChoice {
  /** The preset's name. Default: `default`, or the config of the model to fine-tune. */
  readonly preset?: string;
  /** A YAML or JSON file of the settings that differ from the preset. */
  readonly config?: string;
  /** Further changes, of the same form, which win over the file's. */
  readonly changes?: object;
}

/** What a run or study adds to the user's choice. */
export interface RecipeOrigin {
  /** The preset's settings as the work began with them, in place of today's. */
  readonly base?: object;
  /** Makes a variant of the changed recipe. Unlike `changes`, it can drop a setting. */
  readonly vary?: (recipe: object) => object;
  /** In an ablation, the file's group `variants` may hold further settings for each of these names. */
  readonly variant?: { readonly name: string; readonly among: readonly string[] };
}

type Settings = Record<string, unknown>;
type LineFinder = (path: readonly PropertyKey[]) => number | undefined;
type SettingsFile = { readonly settings: Settings; readonly lineOf: LineFinder };

export const isSettings = (value: unknown): value is Settings =>
  value instanceof Object && !Array.isArray(value);

const valueAt = (settings: unknown, path: readonly PropertyKey[]): unknown =>
  path.reduce((part, key) => (isSettings(part) ? part[String(key)] : undefined), settings);

/** Merges changes into settings. A group of another `kind` has other fields, so it is replaced whole. */
function changed(base: unknown, changes: unknown): unknown {
  if (!isSettings(base) || !isSettings(changes)) return changes;
  if ('kind' in changes && changes.kind !== base.kind) return changes;
  const entries = Object.entries(changes).map(([key, value]) => [key, changed(base[key], value)] as const);
  return { ...base, ...Object.fromEntries(entries) };
}

async function readSettings(path: string): Promise<SettingsFile> {
  const text = await readText(path);
  if (text.length > 2 ** 16)
    throw new TomokitError('too-large', 'this is past the limit of 64 KiB for settings');
  if (text.includes('\0')) throw new TomokitError('bad-input', 'this is not UTF-8 text: save it as that');
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { lineCounter, logLevel: 'error' });
  let settings: unknown;
  try {
    if (document.errors.length > 0) throw document.errors[0];
    settings = document.toJS();
  } catch (cause) {
    const reason = (cause as Error).message.replace(/:?\n.*/s, '');
    throw new TomokitError('bad-input', `this is not valid YAML: ${reason}`, { cause });
  }
  if (!isSettings(settings)) {
    throw new TomokitError(
      'bad-input',
      'this holds no settings; write them as in "training: { rate: 0.001 }"',
    );
  }
  // The line of the deepest key on the path that the file has.
  const lineOf: LineFinder = (keys) => {
    let [node, offset]: [unknown, number | undefined] = [document.contents, undefined];
    for (const key of keys) {
      const pair =
        isMap(node) && node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
      if (!pair || !isScalar(pair.key)) break;
      [node, offset] = [pair.value, pair.key.range?.[0]];
    }
    return offset === undefined ? undefined : lineCounter.linePos(offset).line;
  };
  return { settings, lineOf };
}

/** The file's shared settings with the variant's own, which win. */
function forVariant(file: SettingsFile, { name, among }: NonNullable<RecipeOrigin['variant']>): SettingsFile {
  const { variants = {}, ...shared } = file.settings;
  const isKnown = ([key, own]: [string, unknown]) => among.includes(key) && isSettings(own);
  if (!isSettings(variants) || !Object.entries(variants).every(isKnown)) {
    const message = `line ${file.lineOf(['variants'])}: variants must hold groups of settings, named from ${among.join(', ')}`;
    throw new TomokitError('bad-input', message);
  }
  const own = variants[name] ?? {};
  const isOwn = (path: readonly PropertyKey[]) => valueAt(own, path) !== undefined;
  return {
    settings: changed(shared, own) as Settings,
    lineOf: (path) => file.lineOf(isOwn(path) ? ['variants', name, ...path] : path),
  };
}

function describeIssue(issue: core.$ZodIssue, base: unknown): { path: PropertyKey[]; problem: string }[] {
  const { path, message } = issue;
  if (issue.code !== 'unrecognized_keys') return [{ path, problem: message }];
  const group = valueAt(base, path);
  const known = isSettings(group) ? `; beside it are ${Object.keys(group).join(', ')}` : '';
  return issue.keys.map((key) => ({ path: [...path, key], problem: `there is no such setting${known}` }));
}

/** `base` with `changes`, or an error that lists every unknown key and bad value. */
function applyChanges<Recipe>(base: Recipe, changes: object, schema: ZodType, lineOf?: LineFinder): Recipe {
  const recipe = changed(base, changes) as Recipe;
  const problems =
    'labels' in changes
      ? [{ path: ['labels'], problem: 'the data set names them, or --labels does' }]
      : schema.safeParse(recipe).error?.issues.flatMap((issue) => describeIssue(issue, base));
  if (!problems) return recipe;
  const lines = problems.map(({ path, problem }) => {
    const line = lineOf?.(path);
    return [...(line ? [`line ${line}`] : []), ...(path.length ? [path.join('.')] : []), problem].join(': ');
  });
  throw new TomokitError('bad-input', lines.join('\n  '));
}

/** The recipe with the file's and the caller's changes. `check` throws for what the schema cannot see. */
export async function changeRecipe<Recipe>(
  base: Recipe,
  { config, changes, vary, variant }: RecipeChoice & RecipeOrigin,
  schema: ZodType,
  check: (recipe: Recipe) => unknown,
): Promise<Recipe> {
  let recipe = base;
  if (config !== undefined) {
    await aboutFile(config, async () => {
      const file = await readSettings(config);
      const { settings, lineOf } = variant ? forVariant(file, variant) : file;
      check((recipe = applyChanges(recipe, settings, schema, lineOf)));
    });
  }
  if (changes) check((recipe = applyChanges(recipe, changes, schema)));
  return vary ? (vary(recipe as object) as Recipe) : recipe;
}
