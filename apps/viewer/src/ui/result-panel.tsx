import { formatMeasuredDetections } from '@tomokit/aneurysm-detection';
import { verdictOn } from '@tomokit/annotations/internal';
import { type SacMeasurement, sacLines } from '@tomokit/measurements';
import { formatQuantity, formatScore } from '@tomokit/volume/internal';
import type { VNode } from 'preact';
import { mostDetectionsShown } from '../panes/marks.js';
import { downloadResult, unsavedResults } from '../state/kept-results.js';
import { judge, session } from '../state/marking.js';
import {
  type Labelling,
  type Search,
  askedThreshold,
  chooseDetection,
  chosenDetection,
  result,
  setThreshold,
} from '../state/results.js';
import { sacs } from '../state/sacs.js';
import { showStoredResult, storedResults } from '../state/stored-results.js';
import { type OpenScan, searchedOnly } from '../state/view.js';
import { Button, Notes, Row, Switch } from './controls.js';
import { Organs } from './organs.js';
import { countOf } from './text.js';

const verdictButtons = [
  { verdict: 'accepted', title: 'Accept', keys: 'A', path: 'M2.5 7.5l3 3 6-7' },
  { verdict: 'rejected', title: 'Reject', keys: 'X', path: 'M3 3l8 8M11 3l-8 8' },
] as const;

function Threshold({ search }: { search: Search }): VNode {
  const asked = askedThreshold.value;
  return (
    <div class="line">
      <label class="line grow">
        Threshold
        <input
          class="grow"
          type="range"
          min={Math.max(1, Math.round(100 * search.leastThreshold)) / 100}
          max={1}
          step={0.01}
          value={asked}
          onInput={({ currentTarget }) => setThreshold(currentTarget.valueAsNumber)}
        />
      </label>
      <span class="number">{asked.toFixed(2)}</span>
      <Button
        class="quiet"
        disabled={asked === search.defaultThreshold}
        does={() => setThreshold(search.defaultThreshold)}
      >
        Reset
      </Button>
    </div>
  );
}

function sizeOf(sac: SacMeasurement | undefined): string {
  if (!sac) return 'measuring…';
  return sac.reason === undefined ? `${sac.maxDiameter.lengthMm.toFixed(1)} mm` : 'not measured';
}

function SacSizes({ sac }: { sac: SacMeasurement }): VNode {
  if (sac.reason !== undefined) return <p class="dim">Not measured: {sac.reason}.</p>;
  return (
    <p aria-label="Measurements">
      {sacLines(sac, 'length').map(({ name, lengthMm }) => (
        <>
          <span class={name}>
            {name.replace('length ', '')} {lengthMm.toFixed(1)} mm
          </span>
          {', '}
        </>
      ))}
      volume {formatQuantity(sac.volumeMm3)} mm³
    </p>
  );
}

function Detections({ owner, search }: { owner: OpenScan; search: Search }): VNode {
  const { detections } = search;
  const { verdicts } = session.value!.work.value;
  const chosenSac = sacs.value?.[chosenDetection.value ?? -1];
  async function download(): Promise<void> {
    const measured = sacs.value ?? (await owner.worker.sacsOf(detections));
    downloadResult(owner, '.detections.csv', formatMeasuredDetections(detections, measured));
  }
  return (
    <>
      <Threshold search={search} />
      <ol aria-label="Detections" aria-busy={search.threshold !== askedThreshold.value}>
        {detections.slice(0, mostDetectionsShown).map((one, i) => (
          <Row
            chosen={i === chosenDetection.value}
            choose={() => chooseDetection(i)}
            beside={verdictButtons.map(({ verdict, title, keys, path }) => (
              <Button
                class={`quiet verdict ${verdict}`}
                aria-label={`${title} detection ${i + 1}`}
                aria-pressed={verdictOn(verdicts, one)?.verdict === verdict}
                title={`${title} (${keys})`}
                does={() => judge(i, verdict)}
              >
                <svg viewBox="0 0 14 14" aria-hidden="true">
                  <path d={path} />
                </svg>
              </Button>
            ))}
          >
            <b class="detection tag">{i + 1}</b>
            <span class="grow">Score {formatScore(one.score)}</span>
            <span class="dim">{sizeOf(sacs.value?.[i])}</span>
          </Row>
        ))}
      </ol>
      {chosenSac && <SacSizes sac={chosenSac} />}
      {detections.length === 0 && (
        <p class="dim">Nothing at this threshold. That does not rule out an aneurysm.</p>
      )}
      {detections.length > mostDetectionsShown && (
        <p class="dim">The best {mostDetectionsShown} are shown.</p>
      )}
      <div class="line">
        <Switch of={searchedOnly}>Searched part only</Switch>
        <Button class="quiet" does={download}>
          Download CSV
        </Button>
      </div>
    </>
  );
}

export function ResultPanel({ owner, found }: { owner: OpenScan; found: Search | Labelling }): VNode {
  return (
    <section aria-label="Result">
      <h2>{found.task === 'aneurysm' ? countOf(found.detections.length, 'detection') : 'Organs'}</h2>
      <Notes notes={found.findings} />
      {found.task === 'aneurysm' ? (
        <Detections owner={owner} search={found} />
      ) : (
        <Organs owner={owner} labelling={found} />
      )}
      <p class="dim small" role="status">
        {found.origin}
        {unsavedResults.value.includes(owner.key) &&
          '. It is in no file: download it before you close the page.'}
      </p>
    </section>
  );
}

/** Why the folder's result is missing, or in doubt. */
export function StoredNotes({ owner }: { owner: OpenScan }): VNode | null {
  const { notes = [], unproven } = storedResults.value ?? {};
  if (notes.length === 0) return null;
  return (
    <section aria-label="Stored results">
      <h2>Stored results</h2>
      {notes.map((note) => (
        <p class="note warning">{note}</p>
      ))}
      {unproven && !result.value && (
        <Button class="quiet" does={() => showStoredResult(owner, unproven)}>
          Show it all the same
        </Button>
      )}
    </section>
  );
}
