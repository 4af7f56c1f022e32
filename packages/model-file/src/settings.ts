import { TomokitError } from '@tomokit/volume';
import type { ZodType } from 'zod';

const shortened = (text: string): string => (text.length > 200 ? `${text.slice(0, 200)}…` : text);

const mostValues = 100_000;
const mostLevels = 32;

/** A file can nest values without end, or name one list many times, and a schema would visit them all. */
function checkExtent(root: unknown, what: string): void {
  let left = mostValues;
  function visit(value: unknown, level: number): void {
    if (--left < 0 || level > mostLevels) {
      throw new TomokitError('too-large', `${what} holds over 100,000 values, or nests them over 32 deep`);
    }
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return;
    for (const part of Object.values(value)) visit(part, level + 1);
  }
  visit(root, 0);
}

/** Checks stored settings against a zod schema. `what` names them in the error, as in "the model's architecture". */
export function parseSettings<T>(schema: ZodType<T>, value: unknown, what: string): T {
  checkExtent(value, what);
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0];
  const place = path.length ? ` at ${shortened(path.join('.'))}` : '';
  throw new TomokitError('bad-input', `${what} is not valid${place}: ${shortened(message)}`);
}

/** The value of a JSON text, or an error that calls it `what`. */
export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new TomokitError('bad-input', `${what} is damaged: it is not JSON`, { cause });
  }
}
