import { Command } from '@commander-js/extra-typings';

export function crossvalCommand(): Command {
  return new Command('crossval').description('cross-validate by patient, and join the folds into one model');
}
