const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

/** Calls a function of work.ts in the worker. The chosen files are its last argument. */
globalThis.inWorker = (name, ...args) =>
  new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.result));
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage([name, ...args, [...document.querySelector('input').files]]);
  });
