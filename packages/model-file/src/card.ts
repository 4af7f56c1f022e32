import { z } from 'zod';
import type { ModelFile } from './model.js';

/**
 * A model card's fields for people to read. Each text is one line without control characters, but it comes
 * from the file, so treat it as untrusted.
 */
export interface Card {
  readonly name?: string;
  readonly description?: string;
  readonly intendedUse?: string;
  /** The licence of the weights. */
  readonly licence?: string;
  /** The name of the model that this one was fine-tuned from. `data` is then that model's. */
  readonly basedOn?: string;
  readonly data?: readonly { name: string; use?: string; credit?: string; terms?: string }[];
  readonly results?: readonly { test: string; result: string }[];
}

const line = z.string().transform((text) =>
  text
    .replace(/\s+/g, ' ')
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD')
    .trim(),
);
const text = line.optional();
const ifValid = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
const cardSchema = z.object({
  name: ifValid(line),
  description: ifValid(line),
  intendedUse: ifValid(line),
  licence: ifValid(line),
  basedOn: ifValid(line),
  data: ifValid(z.array(z.object({ name: line, use: text, credit: text, terms: text }))),
  results: ifValid(z.array(z.object({ test: line, result: line }))),
});

/** Reads the human-readable fields of a model's free-form `card`. Malformed fields are left out. */
export function readCard(card: object): Card {
  return Object.fromEntries(
    Object.entries(cardSchema.parse(card)).filter(([, value]) => value !== undefined),
  );
}

/** A model card as sections of plain text, in reading order. Empty sections are left out. */
export function describeCard(card: Card): { heading: string; lines: string[] }[] {
  const { name, description, intendedUse, licence, basedOn, data = [], results = [] } = card;
  const parts = {
    Name: [name],
    Description: [description],
    'Fine-tuned from': [basedOn],
    'Intended use': [intendedUse],
    Licence: [licence],
    [basedOn ? 'Data of the model it was fine-tuned from' : 'Data']: data.map(
      ({ name, use, credit, terms }) =>
        [use ? `${name}: ${use}` : name, credit && `Credit: ${credit}`, terms && `Terms: ${terms}`]
          .flatMap((sentence) => (sentence ? sentence.replace(/\.?$/, '.') : []))
          .join(' '),
    ),
    'Measured results': results.map(({ test, result }) => `${test}: ${result}`),
  };
  return Object.entries(parts)
    .map(([heading, lines]) => ({ heading, lines: lines.flatMap((one) => one || []) }))
    .filter(({ lines }) => lines.length > 0);
}

/**
 * An ensemble's card: the first member's, with the data credits, licences and intended uses of all. The name
 * and description are kept only if all members share them. Members' results are dropped.
 */
export function joinCards(cards: readonly object[]): object {
  if (cards.length === 1) return cards[0];
  const read = cards.map(readCard);
  const texts = (key: Exclude<keyof Card, 'data' | 'results'>, separator: string) =>
    [...new Set(read.flatMap((card) => card[key] || []))].join(separator) || undefined;
  const sources = new Map(read.flatMap(({ data = [] }) => data).map((one) => [JSON.stringify(one), one]));
  const names = texts('name', ', ');
  const merged: Record<keyof Card, unknown> = {
    name: undefined,
    description: names && `An ensemble that includes ${names}.`,
    intendedUse: texts('intendedUse', ' '),
    licence: texts('licence', '; '),
    basedOn: texts('basedOn', ', '),
    data: sources.size > 0 ? [...sources.values()] : undefined,
    results: undefined,
  };
  const changes = (key: keyof Card) =>
    read.some(
      (card) => JSON.stringify(card[key]) !== JSON.stringify(key === 'results' ? undefined : read[0][key]),
    );
  const changed = Object.entries(merged).filter(([key]) => changes(key as keyof Card));
  const entries = Object.entries({ ...cards[0], ...Object.fromEntries(changed) });
  return Object.fromEntries(entries.filter(([key, value]) => value !== undefined && key !== 'validation'));
}

/**
 * The fields that a fine-tuned model inherits `from` its base: data credits, licence and intended use. The
 * base model's description and results do not apply to the new weights.
 */
export function inheritedCard(from?: ModelFile): Card {
  const { name, basedOn, intendedUse, licence, data } = readCard(from?.metadata.card ?? {});
  const origin = name ?? basedOn ?? (data && 'a model without a name');
  return readCard({ basedOn: origin, intendedUse, licence, data });
}
