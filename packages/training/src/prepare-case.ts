import { type Finding, createRandom } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { memoryCache } from './cache.js';
import { type CohortOptions, type TrainingCase, hashScan, loadCase } from './cases.js';
import type { Method, MethodTypes } from './method.js';

/** The seed's random stream for preparing cases. Initial weights use stream 0, and samplers 2 and above. */
const preparingStream = 1;

/** Loads and prepares one of the cases. `onHash` gets the hash of each of its channels. */
export async function prepareCase<T extends MethodTypes>(
  method: Method<T>,
  [index, item]: readonly [number, TrainingCase<T['content']>],
  {
    config,
    seed = 0,
    cache = memoryCache,
    signal,
    onFinding,
  }: CohortOptions & { readonly config: T['config'] },
  onHash?: (hash: string) => void,
): Promise<T['prepared']> {
  const prepared = await aboutFile(item.name, async () => {
    const content = await loadCase(item);
    const random = createRandom(seed, preparingStream, index);
    const ready = await method.prepare(content, config, { random, cache, signal });
    for (const [i, channel] of [content.scan].flat().entries())
      onHash?.([item.scanHash].flat()[i] || (await hashScan(channel, { signal })));
    return ready;
  });
  for (const finding of (prepared as { findings?: Finding[] }).findings ?? [])
    onFinding?.({ ...finding, message: `${item.name}: ${finding.message}` });
  return prepared;
}
