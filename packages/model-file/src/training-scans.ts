import { checkList } from '@tomokit/volume/internal';
import { type ModelFile, checkModel } from './model.js';

/** The hashes of the scans that a model was trained on, as its card lists them. Undefined if it does not. */
export function trainingScansOf(model: ModelFile): string[] | undefined {
  checkModel(model);
  const { trainingScans } = model.metadata.card as { trainingScans?: unknown };
  return Array.isArray(trainingScans) ? trainingScans.map(String) : undefined;
}

/** A copy of the model whose card lists these scan hashes, plus those of its base model `from`. */
export function withTrainingScans(model: ModelFile, hashes: readonly string[], from?: ModelFile): ModelFile {
  checkModel(model);
  checkList(hashes, 'the hashes');
  const { metadata, weights } = model;
  const trainingScans = [...new Set([...hashes, ...((from && trainingScansOf(from)) ?? [])])].sort();
  return { metadata: { ...metadata, card: { ...metadata.card, trainingScans } }, weights };
}
