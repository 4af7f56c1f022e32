import { readModel } from '../models.js';
import type { TaskName } from '../options.js';
import { aneurysmTrainer } from './aneurysm-trainer.js';
import { organTrainer } from './organ-trainer.js';
import type { Trainer, TrainerChoice } from './trainer.js';

export async function createTrainer(task: TaskName, choice: TrainerChoice): Promise<Trainer> {
  const from = choice.from === undefined ? undefined : await readModel(choice.from, task);
  return (task === 'aneurysm' ? aneurysmTrainer : organTrainer)(choice, from);
}
