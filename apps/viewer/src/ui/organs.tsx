import { formatTable } from '@tomokit/annotations';
import { volumeRows, withSides } from '@tomokit/organ-segmentation';
import { formatQuantity } from '@tomokit/volume/internal';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { cssColour, referenceColour } from '../display/paint.js';
import { downloadResult } from '../state/kept-results.js';
import type { Labelling } from '../state/results.js';
import { type OpenScan, hiddenLabels, jumpTo, showsReference } from '../state/view.js';
import { Button, Switch } from './controls.js';
import { sentence } from './text.js';

function show(labels: readonly number[], isShown: boolean): void {
  const others = [...hiddenLabels.value].filter((label) => !labels.includes(label));
  hiddenLabels.value = new Set(isShown ? others : [...others, ...labels]);
}

/** A longer list gets a search box, and by default hides the structures that were not found. */
const mostUnsearched = 12;

/** Every word must occur, in any order. Commas separate alternatives. */
function matches(name: string, query: string): boolean {
  const alternatives = query
    .toLowerCase()
    .split(',')
    .flatMap((words) => words.match(/[^\s_]+/g)?.join(' ') ?? []);
  return (
    alternatives.length === 0 ||
    alternatives.some((words) => words.split(' ').every((word) => name.toLowerCase().includes(word)))
  );
}

export function Organs({ owner, labelling }: { owner: OpenScan; labelling: Labelling }): VNode {
  const { volumes, places, hasReference } = labelling;
  const [query, setQuery] = useState('');
  const isLong = volumes.length > mostUnsearched;
  const listed = volumes.filter(
    ({ name, voxels }) => !isLong || (query.trim() ? matches(name, query) : voxels > 0),
  );
  const [all, labels] = [volumes, listed].map((some) => some.map(({ label }) => label));
  const organs = withSides(listed);
  return (
    <>
      {isLong && (
        <>
          <input
            type="search"
            aria-label="Search the structures"
            placeholder={`Search ${volumes.length} structures`}
            value={query}
            onInput={({ currentTarget }) => setQuery(currentTarget.value)}
          />
          <div class="line">
            <span class="grow dim">{`${listed.length} ${query.trim() ? 'match' : 'found'}`}</span>
            <Button class="quiet" does={() => show(labels, true)}>
              Show
            </Button>
            <Button class="quiet" does={() => show(labels, false)}>
              Hide
            </Button>
            <Button class="quiet" does={() => (show(all, false), show(labels, true))}>
              Only these
            </Button>
          </div>
        </>
      )}
      <ul aria-label="Organs" class={isLong ? 'scrolled' : undefined}>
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
                onChange={({ currentTarget }) => show([label], currentTarget.checked)}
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
