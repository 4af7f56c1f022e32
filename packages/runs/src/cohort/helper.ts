import { existsSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { TomokitError } from '@tomokit/volume';
import { resourceLimits } from './read-ahead.js';
import { type Stages, buffersIn, stages } from './stages.js';

export interface Helper extends Stages {
  close(): Promise<unknown>;
}

const script = new URL('worker.js', import.meta.url);

/** Runs the stages in a worker thread, in call order. Undefined without `worker.js`, as in a bundle. */
export function startHelper(): Helper | undefined {
  if (!existsSync(script)) return undefined;
  const worker = new Worker(script, { execArgv: [], resourceLimits });
  const waiting: ((answer: { result?: unknown; error?: string }) => void)[] = [];
  let hasDied = false;
  worker.on('message', (answer: object) => waiting.shift()!(answer));
  worker.on('error', (error) => {
    hasDied = true;
    for (const answer of waiting.splice(0)) answer({ error: `its thread ended: ${error.message}` });
  });
  const call = <Result>(...message: unknown[]) =>
    new Promise<Result>((resolve, reject) => {
      worker.postMessage(message, buffersIn(message.at(3)));
      waiting.push(({ result, error }) =>
        error ? reject(new TomokitError('bad-input', error)) : resolve(result as Result),
      );
    });
  return {
    read: (entry, setup) => (hasDied ? stages.read(entry, setup) : call('read', entry, setup)),
    write: (entry, setup, open) =>
      hasDied ? stages.write(entry, setup, open) : call('write', entry, setup, open),
    close: () => worker.terminate(),
  };
}
