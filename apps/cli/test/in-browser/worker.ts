import * as work from './work.js';

self.onmessage = ({ data: [name, ...args] }) =>
  work[name](...args).then(
    (result) => self.postMessage({ result }),
    (error) => self.postMessage({ error: String(error.stack) }),
  );
