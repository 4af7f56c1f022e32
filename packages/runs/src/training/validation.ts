// Chooses a run's validation cases: those of the data set, or else a few patients held out of training.
import type { Case } from '@tomokit/datasets';
import { tiedGroups } from '@tomokit/experiments/internal';
import { tieCases } from '@tomokit/experiments/node/internal';
import { trainingScansOf } from '@tomokit/model-file';
import type { ValidationScores } from '@tomokit/training';
import { createRandom } from '@tomokit/volume';
import { shuffle } from '@tomokit/volume/internal';
import { type Listeners, countOf, note } from '../listeners.js';
import type { CaseHashes, CheckedCase, Trainer } from './trainer.js';

/** What a study says about the validation of its runs. */
export interface ValidationScope {
  /** Whether validation patients may be held out of the named training cases. */
  readonly mayHoldOut?: boolean;
  /** The study's cases. If given, the data set's validation cases of all other patients are used. */
  readonly studied?: readonly string[];
}

/** Below 10 patients none is held out. Otherwise a tenth are, but at least 2 and at most 5. */
const [fewestPatients, fewestHeldOut, mostHeldOut] = [10, 2, 5];
/** The random stream for choosing them, which no training method draws from. */
const holdingStream = 1000;

/** The validation cases that share no patient with a test case, or with one of `studied`. */
export function ownValidation(all: readonly Case[], studied: readonly string[] = []): Case[] {
  const isTested = new Set(all.filter(({ name, split }) => split === 'test' || studied.includes(name)));
  const byName = new Map(all.map((entry) => [entry.name, entry]));
  const patients = tiedGroups(
    tieCases(
      all,
      all.map(({ name }) => ({ name, scan: '', size: 0 })),
    ),
  );
  return patients
    .map((own) => own.map(({ name }) => byName.get(name)!))
    .flatMap((own) => (own.some((entry) => isTested.has(entry)) ? [] : own))
    .filter(({ split }) => split === 'validation');
}

/**
 * Chooses a few patients with positive references for validation. Copies of a scan count as one patient.
 * Training keeps two thirds or more of the patients with each label. No scan in `seen` is chosen.
 */
function chooseHeldOut(
  entries: readonly CheckedCase[],
  hashes: readonly CaseHashes[],
  { seed, seen }: { seed: number; seen: readonly string[] },
): { names: string[]; patients: number } {
  const byName = new Map(
    entries.map((entry, i) => [entry.name, { ...entry, scans: hashes[i].channels ?? [hashes[i].scan] }]),
  );
  const patients = tiedGroups(
    tieCases(
      entries,
      hashes.map((one) => ({ ...one, size: 0 })),
    ),
  ).map((group) => {
    const cases = group.map(({ name }) => byName.get(name)!);
    return {
      cases,
      kinds: new Set(cases.flatMap(({ targets, kinds = [] }) => (targets > 0 ? ['', ...kinds] : []))),
    };
  });
  const tenth = Math.min(Math.max(Math.round(patients.length / 10), fewestHeldOut), mostHeldOut);
  const held: typeof patients = [];
  const having = (kind: string, group: typeof patients) =>
    group.filter(({ kinds }) => kinds.has(kind)).length;
  for (const patient of shuffle(createRandom(seed, holdingStream), [...patients])) {
    if (patients.length < fewestPatients || held.length === tenth) break;
    const more = [...held, patient];
    const isSpare =
      patient.kinds.size > 0 &&
      [...patient.kinds].every((kind) => 3 * having(kind, more) <= having(kind, patients)) &&
      5 * more.flatMap(({ cases }) => cases).length <= entries.length;
    const isSeen = patient.cases.some(({ scans }) => scans.some((scan) => seen.includes(scan)));
    if (isSpare && !isSeen) held.push(patient);
  }
  const names = held.flatMap(({ cases }) => cases.map(({ name }) => name));
  return held.length < fewestHeldOut ? { names: [], patients: 0 } : { names, patients: held.length };
}

interface Choice extends Listeners {
  /** The names of the data set's validation cases among the entries. */
  readonly own: readonly string[];
  readonly mayHoldOut: boolean;
  readonly seed: number;
  readonly trainer: Trainer;
}

/** Marks the validation cases and sorts them last. Among them, those with positive references come first. */
export function withValidation(
  entries: readonly CheckedCase[],
  hashes: readonly CaseHashes[],
  choice: Choice,
): { entries: CheckedCase[]; cases: CaseHashes[] } {
  const { seed, trainer } = choice;
  let names = choice.own;
  if (names.length === 0 && choice.mayHoldOut && trainer.recipe.training.validation?.holdOut !== false) {
    const held = chooseHeldOut(entries, hashes, {
      seed,
      seen: (trainer.from && trainingScansOf(trainer.from)) ?? [],
    });
    names = held.names;
    if (names.length === 0)
      note(choice, 'no-validation', 'there are no validation cases, and too few patients to hold any out');
    else
      note(
        choice,
        'held-out-for-validation',
        `there are no validation cases, so ${countOf(held.patients, 'patient')} (${names.length} of ${entries.length} cases) are held out for it; training.validation.holdOut: false trains on all`,
      );
  }
  const rank = (i: number) => (names.includes(entries[i].name) ? (entries[i].targets > 0 ? 1 : 2) : 0);
  const order = [...entries.keys()].sort((a, b) => rank(a) - rank(b));
  return {
    entries: order.map((i) => entries[i]),
    cases: order.map((i) => ({ ...hashes[i], ...(rank(i) > 0 && { validation: true }) })),
  };
}

const wording = {
  dice: 'Dice',
  sensitivity: 'sensitivity',
  falsePositivesPerCase: 'false positives per case',
};

/** As in "Dice 0.871". */
export const describeScores = (scores: ValidationScores): string =>
  Object.entries(wording)
    .flatMap(([key, name]) => (typeof scores[key] === 'number' ? `${name} ${scores[key].toFixed(3)}` : []))
    .join(', ');
