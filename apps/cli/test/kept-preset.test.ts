import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { aneurysmPresets } from '@tomokit/aneurysm-detection';
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { initOrganModel, organAblation, organPresets } from '@tomokit/organ-segmentation';
import { useTestBackend } from '@tomokit/testing/backends';
import { describe, expect, it } from 'vitest';
import { trainRun } from '../../../packages/runs/src/training/run.js';
import { createTrainer } from '../../../packages/runs/src/training/presets.js';
import { planStudy } from '../../../packages/runs/src/study/begin.js';
import { chooseVariants } from '../../../packages/runs/src/study/ablation.js';
import { tomokit } from './run-tomokit.js';
import { smallCohort } from './small-cohort.js';

const presetsOf = { aneurysm: aneurysmPresets, organs: organPresets };
const { tiny } = aneurysmPresets;
const formerDefault = { ...tiny, threshold: 0.6, network: { baseWidth: 4, levels: 2 } };

/** Does `work` as a release with another `default` would. */
async function withDefault(task, preset, work) {
  const today = presetsOf[task].default;
  presetsOf[task].default = preset;
  return work().finally(() => (presetsOf[task].default = today));
}

async function planned(at, task, { variants: list, ...given } = {}) {
  const options = { out: at('study'), seed: 0, steps: 1, folds: 2, ...given };
  const variants = list
    ? await chooseVariants(task, { ...options, variants: list.split(',') })
    : [{ name: '', choice: { preset: options.preset, config: options.config } }];
  const request = { command: 'ablate', task, dataset: at('manifest.csv'), variants, seeds: [0], options };
  return (await planStudy(request)).arms.map(({ recipe }) => recipe);
}

describe('after default has changed', () => {
  it('a run ends as it began, and refuses what the user changed', async () => {
    const { at } = await smallCohort();
    const config = (rate) => writeFileSync(at('rate.yaml'), `training: { rate: ${rate} }`);
    config(0.002);
    await useTestBackend();
    const stop = new AbortController();
    const watch = setInterval(() => existsSync(at('run/checkpoint.safetensors')) && stop.abort());
    const options = { out: at('run'), config: at('rate.yaml'), cases: ['p0'], steps: 6, seed: 0 };
    const begin = () => trainRun('aneurysm', at('manifest.csv'), { ...options, signal: stop.signal });
    await expect(withDefault('aneurysm', formerDefault, begin)).rejects.toThrow();
    clearInterval(watch);

    const words = [
      'aneurysm',
      at('manifest.csv'),
      '--only=p0',
      '--steps=6',
      '--out',
      at('run'),
      '--threads=1',
    ];
    const train = (...more) => tomokit('train', ...words, '--config', at('rate.yaml'), ...more);
    expect((await train()).stderr).toMatch(/settings that it began with.*Resuming after step/s);
    expect(decodeModel(readFileSync(at('run/model.safetensors'))).metadata.threshold).toBe(0.6);
    expect((await train()).stderr).toContain('has already finished');
    expect((await train('--preset=paper')).stderr).toContain('begun with other settings');
    expect((await tomokit('train', ...words)).stderr).toContain('training.rate was 0.002');
    config(0.003);
    expect((await train()).stderr).toMatch(/--out:\n {2}training.rate was 0.002, and is now 0.003\n$/);
  });

  it('an ablation keeps its recipes, and makes a later variant from the same preset', async () => {
    const { at } = await smallCohort();
    const [model0, model1] = await withDefault('aneurysm', formerDefault, async () => {
      await planned(at, 'aneurysm', { variants: 'Model1' });
      return planned(at, 'aneurysm', { variants: 'Model0,Model1', out: at('whole') });
    });
    expect(await planned(at, 'aneurysm', { variants: 'Model0' })).toEqual([model0]);
    expect(await planned(at, 'aneurysm', { variants: 'Model1' })).toEqual([model1]);
    await expect(planned(at, 'aneurysm', { variants: 'Model1', preset: 'paper' })).rejects.toThrow('differs');
  });

  it("a study of organs keeps its network, and that network's --config", async () => {
    const { at } = await smallCohort('organs');
    const config = at('small.yaml');
    writeFileSync(config, 'architecture: { gridSize: 16, width: 8 }');
    const begun = await withDefault('organs', organPresets.sconet, () => planned(at, 'organs', { config }));
    expect(await planned(at, 'organs', { config })).toEqual(begun);
  });

  it('a study of another preset is not taken for one of default', async () => {
    const { at } = await smallCohort();
    await planned(at, 'aneurysm', { preset: 'tiny' });
    await expect(planned(at, 'aneurysm')).rejects.toThrow('began with other settings');
  });
});

it.each(['paper', 'tiny'])(
  'an ablation of %s keeps the shifted window that it began with',
  async (preset) => {
    const { at } = await smallCohort('organs');
    const plan = (out) => planned(at, 'organs', { variants: 'sconet-a-window', preset, out: at(out) });
    const { tiny } = organAblation.find((row) => row.preset === 'paper-window');
    const { window } = (preset === 'tiny' ? tiny : organPresets['paper-window']).preprocessing;
    delete window.rescaled;
    const begun = await plan('begun').finally(() => (window.rescaled = true));
    expect(begun[0].preprocessing.window).toEqual({ side: 0.8, axes: 'xyz' });
    expect(await plan('begun')).toEqual(begun);
    expect((await plan('new'))[0].preprocessing.window.rescaled).toBe(true);
  },
);

it('gives the variants of an ablation no loss of the preset', async () => {
  const { at } = await smallCohort();
  const recipes = await planned(at, 'aneurysm', { variants: 'Model0,Model1,kappa' });
  const used = recipes.map(({ training: { losses } }) => Object.keys(losses).filter((name) => losses[name]));
  expect(used).toEqual([['crossEntropy'], ['focal'], ['kappa']]);
});

it("fine-tunes a SCONet with --preset default, as that network's own", async () => {
  const { at } = await smallCohort('organs');
  writeFileSync(at('model'), encodeModel(initOrganModel({ preset: 'tiny' })));
  const { recipe } = await createTrainer('organs', { from: at('model'), preset: 'default' });
  expect(recipe.training).toEqual(organPresets.sconet.training);
});
