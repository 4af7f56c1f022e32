import type { BackendName } from '@tomokit/backends';
import type { TaskName } from './tasks/index.js';

/** Plain data for a task. A value that is an `Input` reaches the task as the path of its file. */
export type Settings = Readonly<Record<string, unknown>>;

interface SideOptions {
  /** These replace the workload's. */
  readonly settings?: Settings;
  readonly backend?: BackendName;
  readonly threads?: number;
  /** The least ratio of its time to ours. Default: the workload's; null for none. */
  readonly target?: number | null;
  /** How far its result may be from ours. Default: the workload's; null if it computes something else. */
  readonly tolerance?: number | null;
  /** Too slow to repeat. */
  readonly once?: boolean;
}

/** One program's part in a workload. */
export interface Side extends SideOptions {
  readonly name: string;
  readonly language: 'node' | 'python';
  readonly task: string;
  /** The option without which it cannot run. */
  readonly needs?: 'peers' | 'earlier';
}

export interface Limits {
  readonly peakMiB?: number;
  /** Our peak memory as a multiple of a rival's. */
  readonly peakRatio?: number;
  readonly secondsOver?: number;
}

export interface Cost {
  readonly parameters: number;
  readonly multiplyAdds: number;
}

export interface Workload {
  readonly title: string;
  readonly ours: TaskName;
  readonly rivals: readonly Side[];
  readonly settings?: Settings;
  /** For our side. Default: as for the whole run. */
  readonly backend?: BackendName;
  readonly threads?: number;
  /** The least ratio of each rival's time to ours. */
  readonly target?: number;
  readonly limits?: Limits;
  /** See agreement.ts. Default `values`, within 10⁻⁴. */
  readonly compare?: 'values' | 'labels';
  readonly tolerance?: number;
  /** Besides the run that is checked. Default 0. */
  readonly warmUps?: number;
  /** Default 3. */
  readonly runs?: number;
  /** A run is the mean of this many calls. Default 1. */
  readonly calls?: number;
  /** Without a trained organ model its time says nothing, so it is not judged. */
  readonly needsOrganModel?: boolean;
  readonly cost?: Cost;
}

export type Workloads = Record<string, Workload>;

/** `task` is a module of the peers folder and a function in it. */
export function python(name: string, task: `${string}.${string}`, options: SideOptions = {}): Side {
  return { name, language: 'python', task, needs: 'peers', ...options };
}

export function node(name: string, task: TaskName, options: SideOptions = {}): Side {
  return { name, language: 'node', task, needs: task === 'onnxTile' ? 'peers' : undefined, ...options };
}
