import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  checkAssignment,
  chooseThreshold,
  equalFolds,
  foldsOf,
  scoresAtOthersThreshold,
  splitCases,
} from '../src/index.js';

const loners = (count) => Array.from({ length: count }, (_, i) => ({ name: `c${i}`, ties: [], size: i }));

describe('splitCases', () => {
  it('never parts tied cases, tests each case once, and ignores the order of the list', () => {
    const entry = fc.record({ patient: fc.nat(30), scan: fc.nat(60), size: fc.nat(9) });
    fc.assert(
      fc.property(
        fc.array(entry, { maxLength: 40 }),
        fc.integer({ min: 2, max: 5 }),
        fc.nat(),
        (drawn, count, seed) => {
          const cases = [
            ...loners(5),
            ...drawn.map(({ patient, scan, size }, i) => ({
              name: `t${i}`,
              ties: [`p${patient}`, `s${scan}`],
              size,
            })),
          ];
          const split = splitCases(cases, equalFolds(count), { seed });
          for (const a of cases)
            for (const b of cases)
              if (a.ties.some((tie) => b.ties.includes(tie)))
                expect(split.get(a.name)).toBe(split.get(b.name));
          const folds = foldsOf(split);
          expect(folds).toHaveLength(count);
          expect(folds.flatMap(({ test }) => test).sort()).toEqual(cases.map(({ name }) => name).sort());
          for (const { train, test } of folds)
            expect([test.length > 0, new Set([...train, ...test]).size, train.length]).toEqual([
              true,
              cases.length,
              cases.length - test.length,
            ]);
          expect(splitCases(cases.toReversed(), equalFolds(count), { seed })).toEqual(split);
        },
      ),
      { seed: 1, numRuns: 40 },
    );
  });

  it('gives each fold one case of every five in order of size, in a way that the seed changes', () => {
    const [first, second] = [0, 1].map((seed) => [
      ...splitCases(loners(50), equalFolds(5), { seed }).values(),
    ]);
    for (let i = 0; i < 50; i += 5) expect(first.slice(i, i + 5).sort()).toEqual([1, 2, 3, 4, 5]);
    expect(second).not.toEqual(first);
  });

  it("keeps the paper's shares, and leaves no part empty", () => {
    const shares = new Map(Object.entries({ train: 7, validation: 2, test: 1 }));
    const counts = (count, seed) =>
      Object.values(foldsOf(splitCases(loners(count), shares, { seed }))[0]).map(({ length }) => length);
    for (let seed = 0; seed < 10; seed++)
      expect([counts(110, seed), counts(3, seed)]).toEqual([
        [77, 22, 11],
        [1, 1, 1],
      ]);
  });

  it.each([
    [{ a: 1, b: 2, c: 1 }, 'parts a from b'],
    [{ a: 1, b: 1 }, 'has no case c'],
    [{ a: 1, b: 1, c: 2, d: 2 }, 'has a case d'],
    [{ a: 1, b: 1, c: 3 }, 'nothing to test'],
    [{ a: 1, b: 1, c: 'test' }, 'mixes'],
  ])('refuses the split %o', (parts, message) => {
    const cases = ['a', 'b', 'c'].map((name) => ({ name, ties: name === 'c' ? [] : ['one scan'], size: 0 }));
    expect(() => checkAssignment(new Map(Object.entries(parts)), cases)).toThrow(message);
  });
});

describe('chooseThreshold', () => {
  const thresholds = [0.1, 0.3, 0.5, 0.7];
  const caseOf = (found, falsePositives) =>
    found.map((count, i) => ({
      lesions: [{}],
      detections: [],
      found: count,
      falsePositives: falsePositives[i],
      sensitivity: count,
    }));
  // At 0.1 everything has merged into one detection, which is within any budget and finds nothing.
  const scores = [caseOf([0, 1, 1, 1], [1, 4, 1, 1]), caseOf([0, 1, 0, 0], [0, 2, 1, 0])];

  it.each([
    [3, 0.3],
    [2.9, 0.7],
    [0.4, undefined],
  ])('within %d false positives is %s', (maxFalsePositives, threshold) => {
    expect(chooseThreshold({ thresholds, scores }, { maxFalsePositives, usual: 0.5 })?.threshold).toBe(
      threshold,
    );
  });

  it("can judge each fold at the others' choice", () => {
    const judged = scoresAtOthersThreshold({ thresholds, scores }, [1, 2], {
      maxFalsePositives: 2,
      usual: 0.5,
    });
    expect(judged).toEqual([scores[0][1], scores[1][2]]);
  });
});
