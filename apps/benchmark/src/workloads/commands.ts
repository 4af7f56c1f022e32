// Whole commands with the starter models.
import * as inputs from '../inputs.js';
import { type Workload, type Workloads, node } from '../workload.js';

const segmenting = { command: 'segment', model: 'organs-starter', scan: inputs.ct };

/** Each build has its own starters, so the results are not compared. */
const againstEarlier = (settings: typeof segmenting): Workload => ({
  title: `\`tomokit ${settings.command}\` with \`${settings.model}\`, whole process`,
  ours: 'command',
  rivals: [{ ...node('an earlier build', 'earlierCommand', { tolerance: null }), needs: 'earlier' }],
  settings,
  target: 2.2,
  warmUps: 1,
});

export const commands: Workloads = {
  'command-segment': againstEarlier(segmenting),
  'command-detect': againstEarlier({ command: 'detect', model: 'aneurysm-starter', scan: inputs.head }),
  'command-cohort': {
    title: '`tomokit segment` on 20 scans',
    ours: 'cohortCommand',
    rivals: [node('20 commands', 'command', { settings: { repeats: 20 }, tolerance: null })],
    settings: { ...segmenting, cases: 20 },
    target: 1.5,
    runs: 1,
  },
};
