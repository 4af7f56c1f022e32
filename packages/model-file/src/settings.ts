import { TomokitError } from '@tomokit/volume';
import type { ZodType } from 'zod';

/** Checks stored settings against a zod schema. `what` names them in the error, as in "the model's architecture". */
export function parseSettings<T>(schema: ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0];
  const place = path.length ? ` at ${path.join('.')}` : '';
  throw new TomokitError('bad-input', `${what} is not valid${place}: ${message}`);
}

/** The value of a JSON text, or an error that calls it `what`. */
export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new TomokitError('bad-input', `${what} is damaged: it is not JSON`, { cause });
  }
}
