import fc from 'fast-check';
import { expect, it } from 'vitest';
import { describeCard, readCard } from '../src/index.js';
import { inheritedCard } from '../src/internal.js';

const data = [{ name: 'Heads', use: 'training', credit: 'Doe et al.', terms: 'CC BY 4.0' }];
const kept = { intendedUse: 'Research.', licence: 'CC BY-SA 4.0', data };
const card = { name: 'first', description: 'Good.', ...kept, results: [{ test: 'Dice', result: '0.9' }] };
const modelWith = (card) => ({ metadata: { card } });

it('gives a card as text', () => {
  expect(describeCard(readCard({ ...card, seed: 1 })).slice(-2)).toEqual([
    { heading: 'Data', lines: ['Heads: training. Credit: Doe et al. Terms: CC BY 4.0.'] },
    { heading: 'Measured results', lines: ['Dice: 0.9'] },
  ]);
  expect(describeCard(readCard({ seed: 1, data: 'ours', results: [null] }))).toEqual([]);
});

it('gives plain lines, whatever a card holds', () => {
  expect(readCard({ name: 'a\nLicence\x1b[2J\u202e' })).toEqual({ name: 'a Licence\uFFFD[2J\uFFFD' });
  const cards = fc.dictionary(
    fc.constantFrom(...Object.keys(card)),
    fc.jsonValue({ stringUnit: 'binary-ascii' }),
  );
  const isPlain = (any) => describeCard(readCard(any)).every(({ lines }) => !/\p{Cc}/u.test(lines.join()));
  fc.assert(fc.property(cards, isPlain), { seed: 1 });
});

it('passes on credit and licence, but no description or results, through every generation', () => {
  const second = inheritedCard(modelWith(card));
  expect(second).toStrictEqual({ basedOn: 'first', ...kept });
  expect(inheritedCard(modelWith(second))).toStrictEqual(second);
  expect(inheritedCard(modelWith({ seed: 1 }))).toStrictEqual({});
});
