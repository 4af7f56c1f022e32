import type { Channels } from '@tomokit/training';
import { type Finding, type LabelMap, TomokitError, assertSameGrid } from '@tomokit/volume';
import { checkVolume, forEachRun, warning } from '@tomokit/volume/internal';
import { z } from 'zod';

export const labelsSchema = z
  .array(z.string().min(1).max(200))
  .min(2)
  .max(256)
  .refine((names) => new Set(names).size === names.length, 'a name is used twice')
  .describe('The name of each label value, from 0, the background.');

/** What a segmentation case's `load` gives. */
export interface LabelledScan {
  readonly scan: Channels;
  /** On the scan's grid. */
  readonly labels: LabelMap;
  /** The ignore label: a value above those of the named labels, whose voxels are left out of the loss. */
  readonly ignore?: number;
  /** The names of the labels that nobody outlined in this case. They are not taught as background. */
  readonly unlabelled?: readonly string[];
}

export interface LabelSurvey {
  readonly ignore?: number;
  /** The label values that the map holds. `unlabelled` are those that were not annotated in this case. */
  readonly outlined: readonly number[];
  readonly unlabelled: readonly number[];
}

function listOutlined(labels: LabelMap, names: readonly string[], ignore?: number): number[] {
  const held = new Set<number>();
  forEachRun(labels, ({ label }) => held.add(label));
  const values = [...held].filter((label) => label !== ignore);
  const stray = values.find((label) => !(label in names));
  if (stray === undefined) return values;
  const declared = names.map((name, label) => `${label} ${name}`).join(', ');
  throw new TomokitError(
    'bad-input',
    `label ${stray} is not declared (${declared}): name every label value, or renumber the map`,
  );
}

/** Checks a case's labels against the names of their values. */
export function surveyLabels(
  { scan, labels, ignore, unlabelled: silent = [] }: LabelledScan,
  names: readonly string[],
): LabelSurvey {
  checkVolume(labels, 'labels');
  assertSameGrid([scan].flat()[0], labels);
  if (ignore !== undefined && ignore in names) {
    throw new TomokitError('bad-argument', `${ignore} cannot be both ignored and ${names[ignore]}`);
  }
  const unknown = silent.find((name) => names.indexOf(name) < 1);
  if (unknown !== undefined) {
    throw new TomokitError(
      'bad-argument',
      `"${unknown}" is said to be unlabelled, but is none of the organs`,
    );
  }
  const outlined = listOutlined(labels, names, ignore);
  const unlabelled = silent.map((name) => names.indexOf(name));
  const both = unlabelled.find((label) => outlined.includes(label));
  if (both !== undefined) {
    throw new TomokitError('bad-input', `the map outlines ${names[both]}, which is said to be unlabelled`);
  }
  return { ignore, outlined, unlabelled };
}

/** The label values that any case outlines. */
export function outlinedAnywhere(cases: readonly LabelSurvey[]): Set<number> {
  const labels = new Set(cases.flatMap(({ outlined }) => outlined));
  if (labels.size > 0) return labels;
  throw new TomokitError('bad-input', 'no label map outlines an organ, so there is nothing to learn');
}

/**
 * Warns of labels that no case outlines, and takes them off `unlabelled`. Otherwise the loss would never
 * penalise them, and the network could predict them in place of the background.
 */
export function withoutUnseen<Case extends LabelSurvey>(
  cases: readonly Case[],
  names: readonly string[],
  onFinding?: (finding: Finding) => void,
): Case[] {
  const learnt = outlinedAnywhere(cases);
  const unseen = names.filter((_, label) => label > 0 && !learnt.has(label));
  const message = `no case outlines ${unseen.join(', ')}, which the model will therefore never find`;
  if (unseen.length > 0) onFinding?.(warning('organ-never-outlined', message));
  return cases.map((item) => ({ ...item, unlabelled: item.unlabelled.filter((label) => learnt.has(label)) }));
}
