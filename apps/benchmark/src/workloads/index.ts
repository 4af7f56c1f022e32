import type { Workloads } from '../workload.js';
import { commands } from './commands.js';
import { convolutions } from './convolutions.js';
import { costs } from './costs.js';
import { gpu } from './gpu.js';
import { learning } from './learning.js';
import { networks } from './networks.js';
import { nnunet } from './nnunet.js';
import { stages } from './stages.js';
import { starterNetworks } from './starters.js';
import { sweeps } from './sweeps.js';
import { viewer } from './viewer.js';

export const workloads: Workloads = {
  ...networks,
  ...starterNetworks,
  ...commands,
  ...nnunet,
  ...stages,
  ...convolutions(1),
  ...sweeps,
  ...costs,
  ...learning,
  ...gpu,
  ...viewer,
};

/** The workloads with these names, or else with these first words. With no words, all that need no data set, GPU or browser. */
export function chooseWorkloads(words: readonly string[]): string[] {
  const all = Object.keys(workloads);
  if (words.length === 0) return all.filter((name) => !(name in learning || name in gpu || name in viewer));
  const chosen = words.flatMap((word) => {
    const names = all.includes(word) ? [word] : all.filter((name) => name.startsWith(`${word}-`));
    if (names.length === 0) throw new Error(`there is no workload "${word}": --help lists them`);
    return names;
  });
  return [...new Set(chosen)];
}
