// The process of a contender in Node. job.ts has the protocol.
import { createInterface } from 'node:readline';
import type { Job, Request } from './job.js';
import type { OpenTask } from './tasks/index.js';

const job = JSON.parse(process.argv[2]) as Job;
let task: OpenTask | undefined;
for await (const request of createInterface({ input: process.stdin })) {
  task ??= await (await import('./tasks/index.js')).openTask(job);
  console.log(JSON.stringify(await task(request as Request)));
}
