import { type ModelMetadata, describeCard, readCard } from '@tomokit/model-file';
import type { VNode } from 'preact';
import { attempt } from '../state/alert.js';
import { addModel, chooseModel, detects, model, models } from '../state/models.js';
import { backend, backendChoices, progress, runModel, stopRun } from '../state/run.js';
import { scan } from '../state/view.js';
import { Button, FileButton } from './controls.js';
import { NnunetOptions } from './nnunet-options.js';
import { countOf, sentence } from './text.js';

function Card({ metadata: { card, labels } }: { metadata: ModelMetadata }): VNode {
  // Training writes these.
  const { use, cases, trainedSteps } = card as Record<string, unknown>;
  const read = readCard({ intendedUse: use, ...card });
  const training = [
    typeof trainedSteps === 'number' && countOf(trainedSteps, 'step'),
    typeof cases === 'number' && countOf(cases, 'case'),
  ].filter(Boolean);
  const parts = [
    ...describeCard(read),
    { heading: 'Finds', lines: [labels.slice(1).join(', ')] },
    { heading: 'Training', lines: [training.join(' on ') || 'Not stated'] },
  ];
  return (
    <>
      {read.intendedUse && <p class="dim clipped">{read.intendedUse}</p>}
      <details>
        <summary>Model card</summary>
        <dl>
          {parts.map(({ heading, lines }) => (
            <>
              <dt>{heading}</dt>
              {lines.map((line) => (
                <dd>{line}</dd>
              ))}
            </>
          ))}
        </dl>
      </details>
    </>
  );
}

function Running(): VNode {
  const { stage, done, total, secondsLeft = NaN } = progress.value!;
  return (
    <div class="line">
      <label class="grow dim">
        {sentence(stage)}
        {total > 1 && ` · ${Math.floor((100 * done) / total)}%`}
        {secondsLeft > 30 && secondsLeft < Infinity && ` · about ${Math.round(secondsLeft / 60)} min left`}
        <progress value={done} max={total} />
      </label>
      <Button does={stopRun}>Cancel</Button>
    </div>
  );
}

function Start(): VNode {
  const metadata = model.value?.file?.metadata;
  return (
    <div class="line">
      <Button class="primary grow" keys="R" disabled={!metadata || !scan.value} does={runModel}>
        {metadata ? (detects(metadata) ? 'Detect aneurysms' : 'Segment organs') : 'Run'}
      </Button>
      <select
        aria-label="Compute on"
        title="Compute on"
        value={backend.value}
        onChange={({ currentTarget }) => (backend.value = currentTarget.value as typeof backend.value)}
      >
        {Object.entries(backendChoices).map(([name, title]) => (
          <option value={name}>{title}</option>
        ))}
      </select>
    </div>
  );
}

const Control = (): VNode => (progress.value ? <Running /> : <Start />);

export function ModelPanel(): VNode {
  const { choice, file } = model.value ?? {};
  return (
    <section aria-label="Model">
      <h2>Model</h2>
      <div class="line">
        <select
          class="grow"
          aria-label="Choose a model"
          value={choice ? models.value.indexOf(choice) : -1}
          onChange={({ currentTarget }) => attempt(() => chooseModel(models.value[+currentTarget.value]))}
        >
          <option value={-1} disabled>
            Choose a model…
          </option>
          {models.value.map(({ name }, i) => (
            <option value={i}>{name}</option>
          ))}
        </select>
        <FileButton accept=".safetensors,.zip" onFiles={([own]) => addModel(own)}>
          Your own…
        </FileButton>
      </div>
      {file && <Card metadata={file.metadata} />}
      {file && <NnunetOptions metadata={file.metadata} />}
      <Control />
    </section>
  );
}
