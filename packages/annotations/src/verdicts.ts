import { TomokitError, distanceBetween } from '@tomokit/volume';
import { checkList } from '@tomokit/volume/internal';
import type { Detection } from './detections.js';
import { objectsIn, parseJson, positionOf } from './markups.js';

/** A reader's acceptance or rejection of a detection. It is not used for training or scoring. */
export interface Verdict extends Detection {
  readonly verdict: 'accepted' | 'rejected';
}

const format = 'tomokit-verdicts';
const version = 1;

/** The nearest verdict that overlaps the detection, whose centre shifts a little with the threshold. */
export function verdictOn(verdicts: readonly Verdict[], { centre, sizeMm }: Detection): Verdict | undefined {
  const gapMm = (other: Verdict): number => distanceBetween(centre, other.centre);
  return verdicts
    .filter((other) => gapMm(other) <= Math.max(sizeMm, other.sizeMm) / 2)
    .sort((a, b) => gapMm(a) - gapMm(b))[0];
}

/** A copy of the list with the detection's verdict replaced, or removed if `verdict` is undefined. */
export function withVerdict(
  verdicts: readonly Verdict[],
  detection: Detection,
  verdict: Verdict['verdict'] | undefined,
): Verdict[] {
  const earlier = verdictOn(verdicts, detection);
  const { centre, sizeMm, score } = detection;
  return [
    ...verdicts.filter((one) => one !== earlier),
    ...(verdict ? [{ centre, sizeMm, score, verdict }] : []),
  ];
}

/** The text of a `.verdicts.json` file, in RAS millimetres. */
export function formatVerdicts(verdicts: readonly Verdict[]): string {
  checkList(verdicts, 'the verdicts');
  return `${JSON.stringify({ format, version, space: 'RAS', verdicts }, null, 2)}\n`;
}

/** Reads what `formatVerdicts` writes. */
export function parseVerdicts(text: string): Verdict[] {
  const root = parseJson(text);
  if (root.format !== format || typeof root.version !== 'number')
    throw new TomokitError('bad-input', 'this is not a file of verdicts');
  if (root.version > version)
    throw new TomokitError(
      'unsupported',
      'these verdicts were saved by a newer tomokit: upgrade to open them',
    );
  return objectsIn(root.verdicts, '"verdicts"').map((fields, i) => {
    const { centre, sizeMm, score, verdict } = fields;
    const place = `verdict ${i + 1}`;
    if (typeof sizeMm !== 'number' || typeof score !== 'number')
      throw new TomokitError('bad-input', `${place}: its sizeMm and score must be numbers`);
    if (verdict !== 'accepted' && verdict !== 'rejected')
      throw new TomokitError('bad-input', `${place} must be accepted or rejected`);
    return { ...fields, centre: positionOf(centre, place), sizeMm, score, verdict };
  });
}
