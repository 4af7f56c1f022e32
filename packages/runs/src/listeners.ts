import type { ModelWork } from '@tomokit/models/work';
import type { Finding, Progress } from '@tomokit/volume';

/** The abort signal and the callbacks that this package's functions take. */
export interface Listeners {
  /** Stops the work at a point from which the same call can resume. */
  readonly signal?: AbortSignal;
  /** Called with progress. `subject` is the current case or folder, if there are several. */
  readonly onProgress?: (progress: Progress & { readonly subject?: string }) => void;
  /** Called with each warning or note. A message about a case starts with the case's name. */
  readonly onFinding?: (finding: Finding) => void;
  /** Called with each status line, such as "Resuming after step 200". */
  readonly onStatus?: (line: string) => void;
  /** Awaited before a model runs or trains. It may switch backend, as `useBackend('auto', { work })` does. */
  readonly onWork?: (work: ModelWork) => Promise<unknown>;
}

/** Starts the backend lazily, for work that may turn out to need none. */
export interface BackendOptions {
  /** Called before computing, to start a backend and describe it. Default: the active backend is used. */
  readonly startBackend?: () => Promise<{ readonly name: string; readonly threads: number }>;
}

export function tell({ onFinding }: Listeners, findings: readonly Finding[] = [], subject?: string): void {
  for (const one of findings) onFinding?.(subject ? { ...one, message: `${subject}: ${one.message}` } : one);
}

export const note = ({ onFinding }: Listeners, code: string, message: string): void =>
  onFinding?.({ severity: 'note', code, message });

/** The signal and the progress callback alone, as the other packages take them. */
export const progressOf = (
  { signal, onProgress }: Listeners,
  subject?: string,
): Pick<Listeners, 'signal' | 'onProgress'> => ({
  signal,
  onProgress: onProgress && subject ? (progress) => onProgress({ ...progress, subject }) : onProgress,
});

export const isWarning = ({ severity }: Finding): boolean => severity === 'warning';

/** As in "1 case" and "2 cases". */
export const countOf = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function formatDuration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

export const describeRun = ({
  steps,
  cases,
  seconds,
  lastLoss,
}: Record<'steps' | 'cases' | 'seconds' | 'lastLoss', number>): string =>
  `Trained for ${countOf(steps, 'step')} on ${countOf(cases, 'case')} in ${formatDuration(1000 * seconds)}; last loss ${lastLoss.toPrecision(3)}`;
