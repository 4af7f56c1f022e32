import type { ModelMetadata } from '@tomokit/model-file';
import type { VNode } from 'preact';
import { canDetect, isDetecting, isQuick, stagesOf, trainingAxes } from '../state/models.js';
import { Switch } from './controls.js';

const sides = ['RL', 'AP', 'SI'];
const orders = ['012', '021', '102', '120', '201', '210'];
/** All 48, with the usual ones first. */
const axisCodes = orders.flatMap((order) =>
  [...order].reduce(
    (codes, axis) => codes.flatMap((start) => [...sides[+axis]].map((end) => start + end)),
    [''],
  ),
);

export function NnunetOptions({ metadata }: { metadata: ModelMetadata }): VNode {
  const stages = stagesOf(metadata);
  return (
    <>
      {stages.some(({ axes }) => axes === null) && (
        <label class="line">
          <span class="grow dim">Axes of its training scans</span>
          <select
            value={trainingAxes.value}
            onChange={({ currentTarget }) => (trainingAxes.value = currentTarget.value)}
          >
            <option value="">Not known</option>
            {axisCodes.map((codes) => (
              <option value={codes}>{codes}</option>
            ))}
          </select>
        </label>
      )}
      {stages.some(({ folds, mirrorAxes }) => folds.length > 1 || mirrorAxes.length > 0) && (
        <Switch of={isQuick}>One fold, without mirroring</Switch>
      )}
      {canDetect(metadata) && <Switch of={isDetecting}>Its label is aneurysms</Switch>}
    </>
  );
}
