// These need Chromium, so they run only when named.
import * as inputs from '../inputs.js';
import { type Settings, type Workload, type Workloads, node } from '../workload.js';

function beside(title: string, settings: Settings): Workload {
  // The page may take 1.5 times as long.
  return {
    title,
    ours: 'inPage',
    rivals: [node('the command', 'byCommand')],
    settings,
    target: 0.67,
    tolerance: 1e-3,
  };
}

const head = { command: 'detect', scan: inputs.head };

export const viewer: Workloads = {
  'viewer-detect': beside('Detecting in the page, starter model', {
    ...head,
    model: inputs.starter('aneurysm-starter'),
  }),
  'viewer-detect-paper': {
    ...beside('Detecting in the page, paper-size model', { ...head, model: inputs.aneurysmModel }),
    runs: 1,
  },
  'viewer-segment': beside('Segmenting in the page, starter model, 512×512×100', {
    command: 'segment',
    scan: inputs.ct,
    model: inputs.starter('organs-starter'),
  }),
};
