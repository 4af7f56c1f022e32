import type { ModelFile } from '@tomokit/model-file';
import { type OnnxExport, encodeOnnx } from '@tomokit/model-file/onnx';
import type { Network } from '@tomokit/sconet';
import { scoreLabeller } from '@tomokit/segmentation/internal';
import type { Method } from '@tomokit/training';
import { lossBytes } from '@tomokit/training/internal';
import { createRandom } from '@tomokit/volume';
import { closestRasGrid } from '@tomokit/volume/internal';
import { fineTune } from './fine-tune.js';
import { openLabeller } from './labeller.js';
import { type OrganTypes, createLearner, createSampler } from './learner.js';
import { joinWith, kindOf, metadataOf, readSettings } from './model.js';
import type { BasePreset, BaseSample, OrganParts } from './parts.js';
import { prepareCase } from './prepare-case.js';
import { channelNames } from './scan-checks.js';
import { uprightGrid } from './upright.js';

/** A Method whose models have the task `organs`. */
export interface OrganMethod extends Method<OrganTypes> {
  readonly parts: OrganParts;
  toOnnx(model: ModelFile): OnnxExport;
}

/** Builds a Method from a network's parts, adding scan checks, partial labels and fine-tuning by name. */
export function organMethod<
  Preset extends BasePreset,
  Config extends { classes: number },
  Net extends Network,
  Sample extends BaseSample,
>(own: OrganParts<Preset, Config, Net, Sample>): OrganMethod {
  const parts: OrganParts = own;
  const { name, schema, presets } = parts;
  return {
    ...{ parts, name, schema, presets },
    owns: ({ task, architecture }) => task === 'organs' && parts.kinds.includes(kindOf(architecture)),
    channels: (model) => channelNames(readSettings(parts, model).preprocessing),
    open: (model) => openLabeller(parts, model),
    toOnnx(model) {
      const { config, preprocessing } = readSettings(parts, model);
      return encodeOnnx(parts.graph(model, config, preprocessing), model.metadata);
    },
    init(preset, seed) {
      const metadata = metadataOf(parts, preset, { origin: 'untrained', preset: 'custom', seed });
      return { metadata, weights: parts.initWeights(metadata.architecture as Config, createRandom(seed)) };
    },
    fineTune: (from, preset) => fineTune(parts, from, preset),
    bytesToLearn(preset) {
      const { trainBytes, rows } = parts.costOfStep(preset);
      return trainBytes + lossBytes(rows * preset.labels.length);
    },
    prepare: (content, preset, options) => prepareCase(parts, content, preset, options),
    sample: (...given) => createSampler(parts, ...given),
    learn: (start, run) => createLearner(parts, start, run),
    validator: {
      work(preset, scan) {
        const { multiplyAdds } = parts.costOfStep(preset);
        return {
          step: 3 * multiplyAdds,
          ...parts.workToLabel(preset, uprightGrid(closestRasGrid(scan)), multiplyAdds),
        };
      },
      score: scoreLabeller,
    },
    join: (models) => joinWith(parts, models),
  };
}
