import { Command } from '@commander-js/extra-typings';

export function previewCommand(): Command {
  return new Command('preview').description('show what the network will see in training');
}
