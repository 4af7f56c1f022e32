import { basename, dirname, join } from 'node:path';
import { resultRecordPath } from '@tomokit/datasets/node/internal';
import { readText } from '@tomokit/volume-io/node/internal';
import { z } from 'zod';
import { type UsedModel, usedModelSchema } from '../used-model.js';

const recordSchema = z.object({ version: z.literal(1), model: usedModelSchema });

/** The models that `detect`, `segment` or `writeResults` recorded for these files. Other tools' predictions have none. */
export async function readUsedModels(predictions: readonly string[]): Promise<UsedModel[]> {
  const models = new Map<string, UsedModel>();
  for (const folder of new Set(predictions.map((path) => dirname(path)))) {
    const record = await readText(join(folder, 'finished.json'))
      .catch(() => readText(resultRecordPath(dirname(folder), basename(folder))))
      .then((text) => recordSchema.parse(JSON.parse(text)))
      .catch(() => undefined);
    if (record) models.set(record.model.sha256, record.model);
  }
  return [...models.values()];
}
