// The thread of `startHelper`. It takes one stage at a time, so that it holds only one scan.
import { parentPort } from 'node:worker_threads';
import { describeFailure } from '../failure.js';
import { type Stages, buffersIn, stages } from './stages.js';

let last = Promise.resolve();
parentPort!.on('message', ([stage, ...given]: [keyof Stages, ...Parameters<Stages['write']>]) => {
  last = last.then(async () => {
    try {
      const [entry, setup, open] = given;
      const result = await (stage === 'read' ? stages.read(entry, setup) : stages.write(entry, setup, open));
      parentPort!.postMessage({ result }, buffersIn(result));
    } catch (error) {
      parentPort!.postMessage({ error: describeFailure(error, given[0].input) });
    }
  });
});
