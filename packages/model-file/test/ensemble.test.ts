import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import {
  decodeModel,
  decodeSafetensors,
  encodeModel,
  joinModels,
  modelMembers,
  trainingScansOf,
} from '../src/index.js';

const member = (value, changes = {}) => ({
  metadata: {
    task: 'aneurysm',
    architecture: { width: 1, depth: 2 },
    preprocessing: {},
    labels: ['background', 'aneurysm'],
    threshold: 0.5,
    card: { trainingScans: ['shared', `own ${value}`] },
    ...changes,
  },
  weights: { 'a/bias': { shape: [1], data: Float32Array.of(value) } },
});

it("credits every member's data and licence, and claims no member's name or results", () => {
  const credits = { intendedUse: 'Research.', licence: 'CC BY-SA 4.0', data: [{ name: 'Heads' }] };
  const results = [{ test: 'Dice', result: '0.9' }];
  const starter = member(1, { card: { name: 'starter', description: 'Good.', results, ...credits } });
  const own = member(2, { card: {} });
  const cardOf = (...models) => joinModels(models).metadata.card;
  for (const card of [cardOf(starter, own), cardOf(own, starter)])
    expect(card).toStrictEqual({ description: 'An ensemble that includes starter.', ...credits });
  const other = member(3, { card: { licence: 'MIT', data: [{ name: 'Heads' }, { name: 'Necks' }] } });
  expect(cardOf(starter, other)).toMatchObject({ licence: 'CC BY-SA 4.0; MIT', data: { length: 2 } });
  expect(cardOf(starter)).toStrictEqual(starter.metadata.card);
  const free = { description: 'Ours,\nall ours', data: 'free text', seed: 1 };
  expect(cardOf(member(1, { card: free }), member(2, { card: free }))).toStrictEqual(free);
});

const valuesOf = (model) => modelMembers(model).map(({ weights }) => weights['a/bias'].data[0]);

it('reads version 2 as it was first written', () => {
  const bytes = readFileSync(new URL('fixtures/version-2.safetensors', import.meta.url));
  expect(decodeModel(bytes)).toEqual(joinModels([member(1), member(2)]));
});

it('gives back the members in order, also of joined ensembles, and lists all their scans', () => {
  const many = Array.from({ length: 11 }, (_, i) => member(i));
  const joined = decodeModel(encodeModel(joinModels([joinModels(many), member(11)], { threshold: 0.9 })));
  expect(valuesOf(joined)).toEqual([...Array(12).keys()]);
  expect(modelMembers(joined)[3].metadata).toEqual({
    ...joined.metadata,
    members: undefined,
    threshold: 0.9,
  });
  expect(trainingScansOf(joined)).toHaveLength(13);
  expect(valuesOf(member(7))).toEqual([7]);
});

it('marks only an ensemble with the version that older releases refuse', () => {
  const versionOf = (models) => decodeSafetensors(encodeModel(joinModels(models))).metadata.tomokit_format;
  expect([versionOf([member(1)]), versionOf([member(1), member(2)])]).toEqual(['1', '2']);
});

it('refuses members that differ, but not in the order of their keys', () => {
  const join = (changes) => () => joinModels([member(1), member(2, changes)]);
  expect(join({ architecture: { depth: 2, width: 1 } })).not.toThrow();
  for (const change of [{ labels: ['a', 'b'] }, { preprocessing: { mm: 1 } }, { threshold: 0.6 }])
    expect(join(change)).toThrow(`differ in their ${Object.keys(change)}`);
  const { metadata, weights } = joinModels([member(1), member(2), member(3)]);
  expect(() => modelMembers({ metadata: { ...metadata, members: 2 }, weights })).toThrow(
    'belongs to no member',
  );
});
