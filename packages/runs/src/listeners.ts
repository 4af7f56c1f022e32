import type { Finding, Progress } from '@tomokit/volume';

/** How a caller follows and stops any of this package's functions. */
export interface Listeners {
  /** Stops the work where the same call can take it up again. */
  readonly signal?: AbortSignal;
  /** `subject` is the case or the folder in hand, if there are several. */
  readonly onProgress?: (progress: Progress & { readonly subject?: string }) => void;
  /** A finding about a case starts with its name. */
  readonly onFinding?: (finding: Finding) => void;
  /** A line that says how the work stands, such as "Resuming after step 200". */
  readonly onStatus?: (line: string) => void;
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
