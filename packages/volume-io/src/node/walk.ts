import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { fileSystemError } from '@tomokit/volume/node/internal';

const mostFiles = 1_000_000;

/** Names to skip: dot files (macOS's `._` copies), Office's lock files and unreadable system folders. */
export const isHidden = (name: string): boolean =>
  /^(\.|~\$|(__MACOSX|lost\+found|System Volume Information|\$RECYCLE\.BIN)$)/i.test(name);

/** The regular files in a folder, by name, without hidden ones. Links are followed, to each folder once. */
export async function* filesIn(
  root: string,
  { recursive, skipUnreadable }: { recursive: boolean; skipUnreadable?: boolean },
): AsyncGenerator<string, void> {
  const folders = [root];
  const seen = new Set<string>();
  let count = 0;
  for (const folder of folders) {
    const [real, entries] = await Promise.all([
      realpath(folder),
      readdir(folder, { withFileTypes: true }),
    ]).catch((error: unknown) => {
      if (skipUnreadable) return [folder, []] as [string, Dirent[]];
      // Hide the subfolder's name, which may be a patient's.
      throw fileSystemError('read', folder === root ? root : join(root, '…'), error);
    });
    if (seen.has(real)) continue;
    seen.add(real);
    if ((count += entries.length) > mostFiles) {
      throw new TomokitError('too-large', 'it is past the limit of a million files; name a part of it', {
        file: root,
      });
    }
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (isHidden(entry.name)) continue;
      const path = join(folder, entry.name);
      // Yield broken links too, so that a missing slice is reported.
      const target = entry.isSymbolicLink() ? await stat(path).catch(() => undefined) : entry;
      if (!target || target.isFile()) yield path;
      else if (recursive && target.isDirectory()) folders.push(path);
    }
  }
}
