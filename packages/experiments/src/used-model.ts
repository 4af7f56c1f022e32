import { type Card, readCard } from '@tomokit/model-file';
import { z } from 'zod';

/** A model that made predictions. */
export interface UsedModel {
  /** The SHA-256 of the model's file. */
  readonly sha256: string;
  readonly card: Card;
}

export const usedModelSchema: z.ZodType<UsedModel> = z.object({
  sha256: z.hash('sha256'),
  card: z.looseObject({}).transform(readCard),
});
