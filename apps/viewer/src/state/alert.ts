import { signal } from '@preact/signals';

/** The last thing that went wrong. */
export const alert = signal<string>();

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function showError(error: unknown): void {
  alert.value = messageOf(error);
}

/** Runs what the user asked for, and shows why if it fails. */
export function attempt(action: () => unknown): void {
  alert.value = undefined;
  new Promise((resolve) => resolve(action())).catch(showError);
}
