import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { useBackend } from '@tomokit/backends';
import { decodeModel, trainingScansOf } from '@tomokit/model-file';
import { crossValidate, train } from '@tomokit/runs/node';
import { beforeAll, describe, expect, it } from 'vitest';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';
import { readRows } from './small-data.js';

beforeAll(() => useBackend('simd', { threads: 1 }));

const modelAt = (path) => decodeModel(readFileSync(path));
const logAt = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const timeless = (path) => logAt(path).map((line) => ({ ...line, seconds: 0 }));
const aneurysms = { preset: 'tiny', steps: 12, changes: { training: { batchSize: 4 } } };

/** With the manifest's last column changed. */
async function cohortWith(task, count, column, valueOf) {
  const cohort = await smallCohort(task, count);
  const rows = readFileSync(cohort.at('manifest.csv'), 'utf8').split('\n');
  const changed = rows.map((row, i) => row.replace(/[^,]+$/, i === 0 ? column : valueOf(i - 1)));
  writeFileSync(cohort.at('manifest.csv'), changed.join('\n'));
  return cohort;
}

describe('validation in a run', { timeout: 120_000 }, () => {
  it('holds whole patients out, says so, and counts them as seen', async () => {
    const { at, json } = await cohortWith('aneurysm', 20, 'patient', (i) => `someone${i % 10}`);
    const findings = [];
    const onFinding = ({ message }) => findings.push(message);
    const run = await train('aneurysm', at('manifest.csv'), { ...aneurysms, out: at('run'), onFinding });
    expect(run.cases).toBe(16);
    expect(new Set(run.validation.map((name) => name.slice(1) % 10)).size).toBe(2);
    expect(findings.join()).toContain('2 patients (4 of 20 cases) are held out');

    const [best, last] = ['model', 'last'].map((name) => modelAt(at('run', `${name}.safetensors`)));
    const { cases: scored, scores, weights } = best.metadata.card.validation;
    expect([weights, last.metadata.card.validation.weights]).toEqual(['best', 'last']);
    expect(Object.keys(scores)).toEqual(['score', 'sensitivity', 'falsePositivesPerCase']);
    const hashes = json('run/run.json').cases.map(({ scan }) => scan);
    expect(trainingScansOf(best)).toEqual(hashes.slice(0, 16 + scored).sort());
    expect(trainingScansOf(last)).toEqual(hashes.slice(0, 16).sort());
  });

  it("holds none out of a small cohort, of named cases or for a paper's preset", async () => {
    const { at } = await cohortWith('organs', 10, 'patient', (i) => `someone${i}`);
    const small = {
      architecture: { width: 2, levels: 2 },
      preprocessing: { patchVoxels: [8, 8, 8], marginVoxels: [1, 1, 1] },
    };
    const heldOut = async (out, options) =>
      (
        await train('organs', at('manifest.csv'), {
          preset: 'unet-3d-tiny',
          changes: small,
          steps: 1,
          out: at(out),
          ...options,
        })
      ).validation;
    expect(await heldOut('default')).toHaveLength(2);
    expect(await heldOut('paper', { preset: 'unet-3d' })).toEqual([]);
    expect(await heldOut('named', { cases: Array.from({ length: 10 }, (_, i) => `p${i}`) })).toEqual([]);
    expect(await heldOut('nine', { fold: 1, folds: 10 })).toEqual([]);
    expect(existsSync(at('paper/last.safetensors'))).toBe(false);
  });

  it('gives the scores of evaluate, resumes exactly from within a round, and is extended', async () => {
    const { at } = await cohortWith('organs', 4, 'split', (i) => (i < 3 ? 'train' : 'validation'));
    const changes = {
      architecture: { width: 8, levels: 2 },
      preprocessing: { spacingMm: [2, 2, 2], patchVoxels: [32, 24, 20] },
      training: { batchSize: 3 },
    };
    const run = (out, options) =>
      train('organs', at('manifest.csv'), {
        preset: 'unet-3d-tiny',
        changes,
        steps: 16,
        out: at(out),
        ...options,
      });
    await run('whole');
    const rounds = logAt(at('whole/metrics.jsonl')).filter(({ validation }) => validation);
    expect(rounds.length).toBeGreaterThan(2);
    const { step, scores } = modelAt(at('whole/model.safetensors')).metadata.card.validation;
    expect(scores).toEqual(rounds.find((line) => line.step === step).validation);
    expect(scores.dice).toBe(Math.max(...rounds.map(({ validation }) => validation.dice)));
    expect(readFileSync(at('whole/curves.html'), 'utf8')).toMatch(
      /has the best weights[^]*Validation Dice by label/,
    );
    const events = readdirSync(at('whole')).find((name) => name.startsWith('events'));
    expect(readFileSync(at('whole', events), 'latin1')).toContain('validation/labelDice/liver');

    await tomokit('segment', at('p3.nii.gz'), '--model', at('whole/model.safetensors'), '--out', at('out'));
    const evaluate = [
      'evaluate',
      'organs',
      '--truth',
      at('manifest.csv'),
      '--pred',
      at('out'),
      '--out',
      at('scores'),
    ];
    expect((await tomokit(...evaluate)).stderr).toContain('the model was trained on p3');
    await tomokit(...evaluate, '--allow-trained', '--pictures=0');
    const liver = readRows(at('scores/cases.csv')).find(({ organ }) => organ === 'liver');
    expect(scores.labelDice.liver).toBeGreaterThan(0.3);
    expect(Number(liver.dice)).toBeCloseTo(scores.labelDice.liver, 3);

    const stop = new AbortController();
    const onProgress = ({ stage, done }) =>
      stage === 'training' && done === rounds[1].step - 1 && setImmediate(() => stop.abort());
    await expect(run('stopped', { signal: stop.signal, onProgress })).rejects.toThrow(/abort/);
    await expect(run('stopped', { extendTo: 20 })).rejects.toThrow('only a finished run');
    await run('stopped');
    for (const name of ['model.safetensors', 'last.safetensors'])
      expect(readFileSync(at('stopped', name)).equals(readFileSync(at('whole', name)))).toBe(true);
    expect(timeless(at('stopped/metrics.jsonl'))).toEqual(timeless(at('whole/metrics.jsonl')));

    await expect(run('whole', { steps: 20 })).rejects.toThrow('--extend-to');
    const before = readFileSync(at('whole/model.safetensors'));
    expect(await run('whole', { extendTo: 20 })).toMatchObject({ steps: 20 });
    expect(readFileSync(at('whole/step-16/model.safetensors')).equals(before)).toBe(true);
    const log = logAt(at('whole/metrics.jsonl'));
    expect(log.map((line) => line.step)).toEqual(Array.from({ length: 20 }, (_, i) => i + 1));
    expect(log[16].loss).toBeLessThan(0.8 * log[0].loss);
    expect(
      modelAt(at('whole/model.safetensors')).metadata.card.validation.scores.dice,
    ).toBeGreaterThanOrEqual(scores.dice);

    const halt = new AbortController();
    const halting = {
      signal: halt.signal,
      onProgress: ({ stage, done }) => stage === 'training' && done === 18 && halt.abort(),
    };
    await expect(run('stopped', { extendTo: 20, ...halting })).rejects.toThrow(/abort/);
    expect((await run('stopped')).sha256).toBe((await run('whole', { extendTo: 20 })).sha256);
  });

  it("never lets a cross-validation's test fold choose", async () => {
    const { at, json } = await smallCohort('organs', 20);
    const config = at('small.yaml');
    writeFileSync(
      config,
      'architecture: { width: 2, levels: 2 }\npreprocessing: { patchVoxels: [12, 12, 8] }',
    );
    await crossValidate('organs', at('manifest.csv'), {
      preset: 'unet-3d-tiny',
      config,
      steps: 1,
      folds: 2,
      out: at('cv'),
    });
    const { cases: folds } = json('cv/split.json');
    for (const fold of [1, 2]) {
      const { cases } = json(`cv/fold${fold}/run.json`);
      expect(cases.filter(({ validation }) => validation)).toHaveLength(2);
      expect(cases.filter(({ name }) => folds[name] === fold)).toEqual([]);
    }
    expect(modelAt(at('cv/model.safetensors')).metadata.card.validation).toBeUndefined();
  });
});
