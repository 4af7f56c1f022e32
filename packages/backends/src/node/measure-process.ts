// The process in which `examineBackends` tries one backend.
import { measureSpeed } from '../probe.js';
import { type BackendName, type BackendOptions, useBackend } from '../use-backend.js';
import type { BackendReport } from './examine.js';

async function examine(name: BackendName, options: BackendOptions): Promise<BackendReport> {
  try {
    const active = await useBackend(name, options);
    return { ...active, works: true, gflops: await measureSpeed() };
  } catch (error) {
    return { name, works: false, reason: error instanceof Error ? error.message : String(error) };
  }
}

// A GPU's device would keep an orphan alive.
process.once('disconnect', () => process.exit());
const [name, options] = process.argv.slice(2);
process.send!(await examine(name as BackendName, JSON.parse(options) as BackendOptions));
