import type { Evaluation } from '@tomokit/experiments';
import { detection } from './detection.js';
import type { Reporting } from './reporting.js';
import { segmentation } from './segmentation.js';

const tasks: Readonly<Record<Evaluation['task'], Reporting>> = { aneurysm: detection, organs: segmentation };

export const reportingOf = ({ task }: Pick<Evaluation, 'task'>): Reporting => tasks[task];
