import type { DicomSeries } from './summary.js';

type Patient = Pick<DicomSeries, 'identifiers'>;

/** An export may spell Müller as Muller or Mueller, and the other way round. */
function patternOf(identifier: string, isWord: boolean): string {
  const letters = [...identifier.normalize('NFD').replace(/(?!\u0308)\p{M}/gu, '')];
  const spelt = letters
    .map((letter) => (letter === '\u0308' ? 'e?' : `${letter.replace(/[\\^$.*+?()[\]{}|/]/, '\\$&')}\\p{M}*`))
    .join('');
  if (identifier.length > 3 && !isWord) return spelt;
  const neighbour = /\p{N}/u.test(identifier) ? '[\\p{L}\\p{N}]' : '\\p{L}';
  return `(?<!${neighbour})${spelt}(?!${neighbour})`;
}

/** The text with a star for each of the patient's identifiers. A short one counts only as a whole word. */
export function withoutIdentifiers(
  text: string,
  { identifiers }: Patient,
  { wholeWords = false } = {},
): string {
  const patterns = identifiers
    .toSorted((a, b) => b.length - a.length)
    .map((one) => patternOf(one, wholeWords));
  const pattern = new RegExp([...patterns, '\\p{C}'].join('|'), 'giu');
  return text.normalize('NFD').replace(pattern, '*').normalize();
}
