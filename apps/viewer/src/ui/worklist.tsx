import { formatScore } from '@tomokit/volume/internal';
import type { VNode } from 'preact';
import type { Stop } from '../cases/scores.js';
import type { CaseSource } from '../cases/source.js';
import { cases, current, openCase } from '../state/cases.js';
import { chooseStop, chosenStop, evaluation, stepStop, stops } from '../state/evaluation.js';
import { folder } from '../state/open.js';
import { Button, CaseName, Notes, Row } from './controls.js';
import { classes } from './text.js';

function describe(stop: Stop): string {
  if ('dice' in stop) return `Dice ${stop.dice.toFixed(3)}`;
  return stop.kind === 'miss'
    ? `Miss, ${stop.diameterMm?.toFixed(1)} mm`
    : `False positive, ${formatScore(stop.score ?? 1)}`;
}

const steps = [
  { by: -1, keys: '←', label: 'Previous in this list' },
  { by: 1, keys: '→', label: 'Next in this list' },
];

/** Whether to show "read" and "unread". They refer to aneurysms, so an organ evaluation hides them. */
const isReading = (): boolean => evaluation.value?.tasks.includes('aneurysm') ?? true;

function Evaluation(): VNode {
  const title = evaluation.value?.tasks.includes('organs') ? 'Worst first' : 'Mistakes';
  return (
    <section aria-label={title}>
      <div class="line">
        <h2 class="grow">{title}</h2>
        <span class="dim number">
          {chosenStop.value === undefined ? '–' : chosenStop.value + 1} / {stops.value.length}
        </span>
        {steps.map(({ by, keys, label }) => (
          <Button
            class="step"
            aria-label={label}
            keys={keys}
            disabled={stops.value.length === 0}
            does={() => stepStop(by)}
          >
            {keys}
          </Button>
        ))}
      </div>
      {stops.value.length === 0 && <p class="dim">The evaluation found none.</p>}
      <ol class="stacked">
        {stops.value.map((stop, i) => (
          <Row chosen={i === chosenStop.value} choose={() => chooseStop(i)}>
            <span>
              {describe(stop)}
              {stop.trainedOn && <span class="warning"> · trained on</span>}
            </span>
            <CaseName name={stop.served?.name ?? stop.case} />
          </Row>
        ))}
      </ol>
    </section>
  );
}

function CaseRow({ source }: { source: CaseSource }): VNode {
  const [isRead, flag] = [source.read.value, source.flag.value];
  const status = source.unsaved.value ? 'unsaved' : isRead ? 'read' : 'unread';
  return (
    <Row chosen={source === current.value} choose={() => openCase(source)}>
      <CaseName name={source.name} />
      {flag && <span class="status warning">{flag}</span>}
      {(status === 'unsaved' || (isReading() && (isRead || !flag))) && (
        <span class={classes('status', status)}>{status}</span>
      )}
    </Row>
  );
}

function Cases(): VNode {
  const read = cases.value.filter((source) => source.read.value).length;
  return (
    <section aria-label="Cases">
      <div class="line">
        <h2 class="grow">Cases</h2>
        <span class="dim number">
          {isReading() ? `${read} of ${cases.value.length} read` : cases.value.length}
        </span>
      </div>
      <Notes notes={folder.value?.notes ?? []} />
      <ul>
        {cases.value.map((source) => (
          <CaseRow source={source} />
        ))}
      </ul>
    </section>
  );
}

export function Worklist(): VNode | null {
  if (cases.value.length < 2 && !evaluation.value && !folder.value) return null;
  return (
    <nav aria-label="Worklist">
      {evaluation.value && <Evaluation />}
      <Cases />
    </nav>
  );
}
