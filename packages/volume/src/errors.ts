/** The kind of cause of a `TomokitError`. */
export type ErrorCode =
  /** The caller passed something that cannot be right. */
  | 'bad-argument'
  /** A file or its content is damaged, ambiguous or not what it should be. */
  | 'bad-input'
  /** The input is valid, but of a kind that tomokit does not handle. */
  | 'unsupported'
  /** The input is past a stated limit. */
  | 'too-large'
  /** Two volumes that must share a grid do not. */
  | 'grid-mismatch'
  /** A file could not be read or written. */
  | 'file-system'
  /** A backend could not be loaded or could not finish its work. */
  | 'backend'
  /** A signal stopped the work. Running the same command again resumes it. */
  | 'interrupted'
  /** Training gave a loss that is not a number. */
  | 'diverged';

/** An error whose message is fit to show to a user. */
export class TomokitError extends Error {
  override readonly name = 'TomokitError';
  readonly code: ErrorCode;
  /** The file at fault. The message starts with it. */
  readonly file?: string;

  constructor(code: ErrorCode, message: string, options: { file?: string; cause?: unknown } = {}) {
    super(options.file === undefined ? message : `${options.file}: ${message}`, { cause: options.cause });
    this.code = code;
    this.file = options.file;
  }
}

/** Unlike `instanceof`, this also holds when two copies of the package are installed. */
export function isTomokitError(error: unknown): error is TomokitError {
  return error instanceof Error && error.name === 'TomokitError';
}

/** Runs `work`, and names `file` in any `TomokitError` that names none. */
export async function aboutFile<T>(file: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isTomokitError(error) || error.file !== undefined) throw error;
    throw new TomokitError(error.code, error.message, { file, cause: error });
  }
}

/** Something worth telling the user that does not stop the work. */
export interface Finding {
  readonly severity: 'note' | 'warning';
  readonly code: string;
  readonly message: string;
}

export const note = (code: string, message: string): Finding => ({ severity: 'note', code, message });
export const warning = (code: string, message: string): Finding => ({ severity: 'warning', code, message });
