import type { Finding } from '@tomokit/volume';
import { forEachRun, note, warning } from '@tomokit/volume/internal';
import type { Case } from '../dataset.js';
import { someOf, warnOf } from '../findings.js';
import type { CaseOrgans } from './organs.js';

/** Notes and warnings on one case's organs: those that are not outlined, absent or overlapped. */
export function organFindings(
  entry: Case,
  { labels, organs, unlabelled, overlapped }: CaseOrgans,
): Finding[] {
  const held = new Set<number>();
  forEachRun(labels, ({ label }) => held.add(label));
  const present = organs.filter((organ, i) => held.has(i + 1) || overlapped.includes(organ));
  const absent = organs.filter((organ) => !present.includes(organ) && !unlabelled.includes(organ));
  const isDoubtful = held.size > 0 && !entry.labelled && !entry.regions;
  return [
    ...(unlabelled.length > 0 ? [note('unlabelled', `not outlined: ${unlabelled.join(', ')}`)] : []),
    ...warnOf(
      isDoubtful ? absent : [],
      'absent',
      `unless the manifest column labelled says that only ${someOf(present)} was outlined, these count as absent`,
    ),
    ...(overlapped.length > 0 ? [warning('overlap', `other organs overlap ${overlapped.join(', ')}`)] : []),
    ...(held.size === 0 ? [warning('empty', 'its labels are empty')] : []),
  ];
}
