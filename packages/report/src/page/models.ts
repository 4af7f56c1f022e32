import type { Evaluation } from '@tomokit/experiments';
import { describeCard } from '@tomokit/model-file';
import { groupBy } from '@tomokit/volume/internal';
import { type Markup, markup } from './markup.js';

/** The card of each model behind an evaluation. Models that share one, as folds do, are shown together. */
export function modelsOf({ models = [] }: Evaluation, heading = 'Model'): Markup {
  const cards = groupBy(models, ({ card }) => JSON.stringify(card)).map((alike) => {
    const [{ card }] = alike;
    const parts = [...describeCard(card), { heading: 'SHA-256', lines: alike.map(({ sha256 }) => sha256) }];
    const rows = parts.map(
      (part) => markup`\n<dt>${part.heading}</dt>${part.lines.map((line) => markup`<dd>${line}</dd>`)}`,
    );
    const note = card.results?.length
      ? markup`<p class="note">These results are quoted from the model's card. They were not measured on the cases of this report.</p>`
      : undefined;
    return markup`<dl class="card">${rows}</dl>${note}`;
  });
  return cards.length > 0 ? markup`<h3>${heading}</h3>${cards}` : markup``;
}

/** Lines that name the models that made the reference, then each evaluated model and its intended use. */
export function describeModels({ models = [], findings = [] }: Evaluation): string[] {
  const lines = models.map(({ card: { name, basedOn, intendedUse } }) => {
    const known = name ?? (basedOn && `fine-tuned from ${basedOn}`);
    return [known && `Model: ${known}.`, intendedUse].filter(Boolean).join(' ');
  });
  const teachers = findings.flatMap(({ code, message }) => (code === 'model-labelled' ? `${message}.` : []));
  return [...new Set([...teachers, ...lines.filter(Boolean)])];
}
