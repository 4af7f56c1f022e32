import { Command } from '@commander-js/extra-typings';

export function doctorCommand(): Command {
  return new Command('doctor').description('list the backends that load, with their speed');
}
