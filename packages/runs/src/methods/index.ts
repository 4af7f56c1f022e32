import type { ModelFile } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import type { Method } from './method.js';

interface Row {
  accepts(metadata: ModelFile['metadata']): boolean;
  load(): Promise<{ method: Method }>;
}

export const isNnunet = ({ preprocessing }: ModelFile['metadata']): boolean =>
  'kind' in preprocessing && preprocessing.kind === 'nnunet';

/** Every kind of model. The first that accepts a model runs it. */
const methods: readonly Row[] = [
  { accepts: isNnunet, load: () => import('./nnunet.js') },
  { accepts: ({ task }) => task === 'aneurysm', load: () => import('./aneurysm.js') },
  { accepts: ({ task }) => task === 'organs' || task === 'segmentation', load: () => import('./organs.js') },
];

export async function methodOf({ metadata }: Pick<ModelFile, 'metadata'>): Promise<Method> {
  const row = methods.find((one) => one.accepts(metadata));
  if (row) return (await row.load()).method;
  const message = `this model's task is "${metadata.task}", and only models for aneurysm and organs can be exported or run`;
  throw new TomokitError('unsupported', message);
}
