import { TomokitError } from '@tomokit/volume';

/** Awaits the import of an optional peer dependency, and says what to install if it is absent. */
export async function optional<Module>(
  name: string,
  purpose: string,
  loading: Promise<Module>,
): Promise<Module> {
  try {
    return await loading;
  } catch (cause) {
    throw new TomokitError('unsupported', `${purpose} needs another package: npm install ${name}`, { cause });
  }
}
