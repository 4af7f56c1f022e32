import { TomokitError, createRandom } from '@tomokit/volume';
import { checkList, checkOptions, groupBy, shuffle } from '@tomokit/volume/internal';

/** What splitting needs to know of a case. */
export interface SplitCase {
  readonly name: string;
  /** Cases that share any of these keys stay in the same fold: a patient, a site, the hash of a scan. */
  readonly ties: readonly string[];
  /** The size of its lesions or organs, in any unit, by which folds are stratified; 0 if it has none. */
  readonly size: number;
}

/** The fold in which a case is tested, from 1, or its role in a single held-out split. */
export type Part = number | 'train' | 'validation' | 'test';

/** A split: each case's fold or role, by case name. */
export type Assignment = ReadonlyMap<string, Part>;

/** The names of the training, validation and test cases of one run. */
export type Fold = Readonly<Record<'train' | 'validation' | 'test', readonly string[]>>;

/** Groups the cases that share a tie, directly or through others. The order of `cases` does not matter. */
export function tiedGroups(cases: readonly SplitCase[]): SplitCase[][] {
  const sorted = cases.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const parents = sorted.map((_, index) => index);
  const rootOf = (index: number): number =>
    parents[index] === index ? index : (parents[index] = rootOf(parents[index]));
  const firstWith = new Map<string, number>();
  sorted.forEach(({ ties }, index) => {
    for (const tie of ties) {
      if (!firstWith.has(tie)) firstWith.set(tie, index);
      parents[rootOf(index)] = rootOf(firstWith.get(tie)!);
    }
  });
  return groupBy([...sorted.keys()], (index) => String(rootOf(index))).map((group) =>
    group.map((index) => sorted[index]),
  );
}

const meanSize = (group: readonly SplitCase[]): number =>
  group.reduce((sum, { size }) => sum + size, 0) / group.length;

/**
 * Splits cases into parts in proportion to `shares`, keeping tied cases together. To stratify by `size`,
 * groups of equally many cases are dealt in order of size, each to the emptiest part, with some jitter.
 */
export function splitCases(
  cases: readonly SplitCase[],
  shares: ReadonlyMap<Part, number>,
  options: { readonly seed?: number } = {},
): Assignment {
  checkList(cases, 'the cases');
  checkOptions(options, '{ seed: 0 }');
  if (!cases.every(({ ties, size }) => Array.isArray(ties) && size >= 0))
    throw new TomokitError(
      'bad-argument',
      'every case needs a name, a list of ties such as its patient, and a size',
    );
  if (!(shares.size > 0 && [...shares.values()].every((share) => share > 0)))
    throw new TomokitError(
      'bad-argument',
      'the shares are a Map from each part to a positive number, as from equalFolds(5)',
    );
  const random = createRandom(options.seed ?? 0);
  const groups = shuffle(random, tiedGroups(cases)).sort(
    (a, b) => b.length - a.length || meanSize(b) - meanSize(a),
  );
  if (groups.length < shares.size) {
    throw new TomokitError(
      'bad-argument',
      `${shares.size} parts need as many patients or groups that share no scan, and there are only ${groups.length}`,
    );
  }
  const parts = [...shares].map(([part, share]) => ({ part, share, count: 0, luck: random() }));
  const fill = ({ count, luck, share }: (typeof parts)[number]): number => (count + luck) / share;
  const assignment = new Map<string, Part>();
  groups.forEach((group, dealt) => {
    const empty = parts.filter(({ count }) => count === 0);
    const open = empty.length === groups.length - dealt ? empty : parts;
    const chosen = open.reduce((a, b) => (fill(b) < fill(a) ? b : a));
    for (const { name } of group) assignment.set(name, chosen.part);
    chosen.count += group.length;
    chosen.luck = random();
  });
  return new Map(cases.map(({ name }) => [name, assignment.get(name)!]));
}

/** The `shares` for `splitCases` that give `count` equal folds. */
export const equalFolds = (count: number): Map<Part, number> =>
  new Map(Array.from({ length: count }, (_, index) => [index + 1, 1]));

/** Throws if a split has other cases than these, separates tied ones, or has an empty train or test set. */
export function checkAssignment(assignment: Assignment, cases: readonly SplitCase[]): void {
  const fault = (message: string) => new TomokitError('bad-input', message);
  const names = new Set(cases.map(({ name }) => name));
  const absent = cases.find(({ name }) => !assignment.has(name));
  if (absent) throw fault(`the split has no case ${absent.name}: add it, or leave it out of the data set`);
  const extra = [...assignment.keys()].find((name) => !names.has(name));
  if (extra !== undefined)
    throw fault(
      `the split has a case ${extra}, which the data set lacks, holds out or has no reference for: remove it`,
    );
  for (const [first, ...others] of tiedGroups(cases)) {
    const apart = others.find(({ name }) => assignment.get(name) !== assignment.get(first.name));
    if (apart)
      throw fault(
        `the split parts ${first.name} from ${apart.name}, with the same patient, group or scan: put them in one part`,
      );
  }
  if (new Set([...assignment.values()].map((part) => typeof part)).size > 1)
    throw fault('the split mixes numbered folds with train, validation and test');
  if (foldsOf(assignment).some(({ train, test }) => train.length === 0 || test.length === 0))
    throw fault('the split leaves a fold with nothing to train on, or nothing to test');
}

/** The cases of each run of a split: one run for each numbered fold, or a single one for a held-out split. */
export function foldsOf(assignment: Assignment): Fold[] {
  const where = (test: (part: Part) => boolean) =>
    [...assignment].filter(([, part]) => test(part)).map(([name]) => name);
  const is = (wanted: Part) => where((part) => part === wanted);
  const count = Math.max(0, ...[...assignment.values()].filter((part) => typeof part === 'number'));
  if (count === 0) return [{ train: is('train'), validation: is('validation'), test: is('test') }];
  return [...equalFolds(count).keys()].map((fold) => ({
    train: where((part) => part !== fold),
    validation: [],
    test: is(fold),
  }));
}
