import { TomokitError, distanceBetween } from '@tomokit/volume';
import { byPatient } from './bootstrap.js';
import type { AneurysmScore, CaseResult, Evaluation, OrganScore } from './evaluation.js';

/** One scan, scored for both methods. */
export interface CasePair<Score> {
  readonly name: string;
  readonly patient?: string;
  readonly a: Score;
  readonly b: Score;
}

export const refusal = (message: string): TomokitError => new TomokitError('bad-input', message);

export function someNames(names: readonly string[]): string {
  return names.slice(0, 8).join(', ') + (names.length > 8 ? ` and ${names.length - 8} more` : '');
}

const scoredNames = ({ cases }: Evaluation): string[] =>
  cases.filter(({ score }) => score).map(({ name }) => name);

/** The scored cases that only A has, and those that only B has. */
export function unpairedCases(a: Evaluation, b: Evaluation): [string[], string[]] {
  const [first, second] = [a, b].map((side) => new Set(scoredNames(side)));
  return [[...first].filter((name) => !second.has(name)), [...second].filter((name) => !first.has(name))];
}

/** Pairs two lists with the same case names. Throws if their scans, references or patients differ. */
export function pairCases<Score>(
  first: readonly CaseResult<Score>[],
  second: readonly CaseResult<Score>[],
  isSameReference: (a: Score, b: Score) => boolean,
): CasePair<Score>[] {
  const byName = new Map(second.map((one) => [one.name, one]));
  const pairs = first.map(({ name, patient, score }) => ({
    name,
    patient,
    a: score!,
    b: byName.get(name)!.score!,
  }));
  const others = first.filter(({ name, scan: { voxels } = {} }) => {
    const theirs = byName.get(name)!.scan?.voxels;
    return voxels && theirs && voxels !== theirs;
  });
  if (others.length > 0)
    throw refusal(`A and B are of different scans in ${someNames(others.map(({ name }) => name))}`);
  const changed = pairs.filter(({ a, b }) => !isSameReference(a, b)).map(({ name }) => name);
  if (changed.length > 0)
    throw refusal(`A and B were scored against different references in ${someNames(changed)}`);
  const [own, other] = [
    byPatient(pairs, ({ patient }) => patient),
    byPatient(pairs, ({ name }) => byName.get(name)!.patient),
  ].map((groups) => JSON.stringify(groups.map((scans) => scans.map(({ name }) => name))));
  if (own !== other)
    throw refusal('A and B disagree on which scans are of one patient: score both with one manifest');
  return pairs;
}

export function hasSameLesions(a: AneurysmScore, b: AneurysmScore): boolean {
  return (
    a.spheres.length === b.spheres.length &&
    a.spheres.every(({ centre, radiusMm }) =>
      b.spheres.some(
        (other) => distanceBetween(centre, other.centre) + Math.abs(radiusMm - other.radiusMm) < 0.01,
      ),
    )
  );
}

export function hasSameOrgans(a: readonly OrganScore[], b: readonly OrganScore[]): boolean {
  return a.every(({ organ, referenceMl }) =>
    b.some((other) => other.organ === organ && other.referenceMl.toFixed(3) === referenceMl.toFixed(3)),
  );
}
