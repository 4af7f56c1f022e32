import { formatTable } from '@tomokit/annotations';
import { volumeRows, withSides } from '@tomokit/organ-segmentation';
import { formatQuantity } from '@tomokit/volume/internal';
import type { VNode } from 'preact';
import { cssColour, referenceColour } from '../display/paint.js';
import { downloadResult } from '../state/kept-results.js';
import type { Labelling } from '../state/results.js';
import { type OpenScan, hiddenLabels, jumpTo, showsReference } from '../state/view.js';
import { Button, Switch } from './controls.js';
import { sentence } from './text.js';

function toggleLabel(label: number): void {
  const hidden = new Set(hiddenLabels.value);
  if (!hidden.delete(label)) hidden.add(label);
  hiddenLabels.value = hidden;
}

export function Organs({ owner, labelling }: { owner: OpenScan; labelling: Labelling }): VNode {
  const { volumes, places, hasReference } = labelling;
  const organs = withSides(volumes);
  return (
    <>
      <ul aria-label="Organs">
        {organs.map(({ label, name, voxels, volumeMl, cutByEdge }, i) => {
          const title = sentence(name.replaceAll('_', ' '));
          const volume = (
            <span class="number">
              {cutByEdge && <span class="warning">cut by the edge · </span>}
              {voxels === 0 ? 'not found' : `${formatQuantity(volumeMl)} ml`}
            </span>
          );
          const isPart = organs[i - 1]?.label === label;
          return isPart ? (
            <li class="row part dim">
              <span class="grow">{title}</span>
              {volume}
            </li>
          ) : (
            <li class="row">
              <input
                type="checkbox"
                aria-label={`Show ${title}`}
                style={{ accentColor: cssColour(label) }}
                checked={!hiddenLabels.value.has(label)}
                onChange={() => toggleLabel(label)}
              />
              <Button class="main" disabled={!places.has(label)} does={() => jumpTo(places.get(label)!)}>
                <span class="grow">{title}</span>
                {volume}
              </Button>
            </li>
          );
        })}
      </ul>
      {hasReference && (
        <Switch of={showsReference} colour={referenceColour}>
          Outline the reference
        </Switch>
      )}
      <div class="line">
        <Button
          class="quiet"
          does={async () => downloadResult(owner, '.labels.nii.gz', await owner.worker.labelsFile())}
        >
          Download labels
        </Button>
        <Button
          class="quiet"
          does={() => downloadResult(owner, '.volumes.csv', formatTable(volumeRows(volumes)))}
        >
          Download CSV
        </Button>
      </div>
    </>
  );
}
