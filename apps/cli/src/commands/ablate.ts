import { Command } from '@commander-js/extra-typings';

export function ablateCommand(): Command {
  return new Command('ablate').description('train and score the variants that a paper compares');
}
