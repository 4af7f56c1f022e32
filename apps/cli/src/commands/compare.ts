import { Command } from '@commander-js/extra-typings';

export function compareCommand(): Command {
  return new Command('compare').description('compare two sets of predictions, paired by patient');
}
