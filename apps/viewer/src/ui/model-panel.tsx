import type { ModelMetadata } from '@tomokit/model-file';
import type { VNode } from 'preact';
import { attempt } from '../state/alert.js';
import { addModel, chooseModel, model, models } from '../state/models.js';
import { backend, backendChoices, progress, runModel, stopRun } from '../state/run.js';
import { scan } from '../state/view.js';
import { Button, FileButton } from './controls.js';
import { sentence } from './text.js';

const cardFields = {
  description: 'Description',
  intendedUse: 'Intended use',
  use: 'Use',
  results: 'Results',
  data: 'Trained on',
  cases: 'Training cases',
  trainedSteps: 'Training steps',
  licence: 'Licence',
};

/** A card may hold any JSON. */
const textOf = (value: unknown): string =>
  value instanceof Object ? Object.values(value).map(textOf).join(' · ') : String(value);

function Card({ metadata: { card, labels } }: { metadata: ModelMetadata }): VNode {
  const fields = card as Record<string, unknown>;
  const rows = Object.entries(cardFields).flatMap(([key, title]) =>
    fields[key] === undefined ? [] : [[title, [fields[key]].flat().map(textOf)] as const],
  );
  const purpose = fields.intendedUse ?? fields.use;
  return (
    <>
      {purpose !== undefined && <p class="dim clipped">{textOf(purpose)}</p>}
      <details>
        <summary>Model card</summary>
        <dl>
          {[...rows, ['Finds', [labels.slice(1).join(', ')]] as const].map(([title, lines]) => (
            <>
              <dt>{title}</dt>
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
  const { stage, done, total } = progress.value!;
  return (
    <div class="line">
      <label class="grow dim">
        {sentence(stage)}
        {total > 1 && ` · ${Math.floor((100 * done) / total)}%`}
        <progress value={done} max={total} />
      </label>
      <Button does={stopRun}>Cancel</Button>
    </div>
  );
}

function Start(): VNode {
  const task = model.value?.file?.metadata.task;
  return (
    <div class="line">
      <Button class="primary grow" keys="R" disabled={!task || !scan.value} does={runModel}>
        {task ? (task === 'aneurysm' ? 'Detect aneurysms' : 'Segment organs') : 'Run'}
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
        <FileButton accept=".safetensors" onFiles={([own]) => addModel(own)}>
          Your own…
        </FileButton>
      </div>
      {file && <Card metadata={file.metadata} />}
      <Control />
    </section>
  );
}
