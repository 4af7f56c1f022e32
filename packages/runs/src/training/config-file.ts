import { Document, isMap, isScalar, isSeq } from 'yaml';
import { type ZodType, type core, toJSONSchema } from 'zod';
import { isSettings } from './recipe.js';

type JsonSchema = core.JSONSchema.JSONSchema;

/** The JSON Schema of a `--config` file, which may leave out any setting and never names labels. */
export function configSchema(schema: ZodType): JsonSchema {
  const described: JsonSchema = toJSONSchema(schema, {
    // The newest draft that editors' YAML support reads in full.
    target: 'draft-7',
    override: ({ jsonSchema }) => void delete jsonSchema.required,
  });
  delete described.properties?.labels;
  return described;
}

function schemaOf(key: string, schema: JsonSchema | undefined): JsonSchema | undefined {
  const shapes = [schema, ...(schema?.anyOf ?? []), ...(schema?.oneOf ?? [])];
  return shapes.map((shape) => shape?.properties?.[key]).find(isSettings);
}

/** A whole recipe as a `--config` file, with each setting's description above it. */
export function formatConfig(recipe: object, schema: ZodType, heading: string[]): string {
  const document = new Document({ ...recipe, labels: undefined }, { aliasDuplicateObjects: false });
  function describe(node: unknown, described: JsonSchema | undefined): void {
    if (isSeq(node)) node.flow = true;
    if (!isMap(node)) return;
    for (const { key, value } of node.items) {
      if (!isScalar(key)) continue;
      const own = schemaOf(String(key.value), described);
      if (own?.description) key.commentBefore = ` ${own.description}`;
      describe(value, own);
    }
  }
  describe(document.contents, configSchema(schema));
  document.commentBefore = heading.map((line) => ` ${line}`).join('\n');
  // PyYAML reads 1e-7 as a string, so it is written 1.0e-7.
  return document.toString({ flowCollectionPadding: false }).replace(/: (\d)(e-\d+)$/gm, ': $1.0$2');
}
