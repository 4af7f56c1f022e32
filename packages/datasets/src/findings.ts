import type { Finding } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';

/** The first few items, and how many more there are. */
export function someOf(items: readonly (string | number)[], most = 12): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** One warning about all of `items`, if there are any. */
export function warnOf(items: readonly string[], code: string, message: string): Finding[] {
  return items.length > 0 ? [warning(code, `${message}: ${someOf(items)}`)] : [];
}
