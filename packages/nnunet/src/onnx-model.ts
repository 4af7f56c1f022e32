import { type OnnxExport, OnnxGraph, encodeOnnx } from '@tomokit/model-file/onnx';
import { addNetwork } from '@tomokit/networks/onnx';
import { type NnunetModel, describeStage, importNnunet, weightsOfFold } from './model.js';
import { allStages, readSettings } from './settings.js';

/** Exports one ONNX file that averages the folds' logits. Each stage has its own input and output. */
export async function nnunetToOnnx(lazy: NnunetModel): Promise<OnnxExport> {
  const model = await importNnunet(lazy);
  const stages = allStages(readSettings(model));
  const graph = new OnnxGraph();
  for (const stage of stages) {
    const description = describeStage(model, stage);
    const port = (name: string, text: string) => ({
      name: stages.length > 1 ? `${name}_${stage.name}` : name,
      shape: ['batch', description.values[name].shape.at(-1)!, 'z', 'y', 'x'],
      description: text,
    });
    const image = graph.input(
      port('image', `A tile as nnU-Net prepares it, of ${stage.patchVoxels.join('×')} voxels.`),
    );
    const each = [];
    for (const fold of stage.folds)
      each.push(addNetwork(graph, description, await weightsOfFold(model, stage, fold), { image }));
    const sum = each.reduce((total, next) => graph.op('Add', [total, next]));
    const meaning = `For the ${stage.paints ? 'regions that paint the ' : ''}labels ${stage.outputs.join(', ')}.`;
    graph.output(port('logits', meaning), graph.op('Div', [sum, graph.floats(each.length)]));
  }
  return encodeOnnx(graph, model.metadata);
}
