// A file's name becomes its path within what was dropped or chosen.
const named = (file: File, path: string): File => new File([file], path);

async function filesOfEntry(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [named(file, entry.fullPath.slice(1))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: File[][] = [];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (some.length === 0) return found.flat();
    found.push(...(await Promise.all(some.map(filesOfEntry))));
  }
}

/** Must be called during the drop event, after which the browser clears the items. */
export async function filesOfDrop({ items }: DataTransfer): Promise<File[]> {
  const each = [...items].map(async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesOfEntry(entry) : (file ?? []);
  });
  return (await Promise.all(each)).flat();
}

export const filesOfInput = ({ files }: HTMLInputElement): File[] =>
  [...(files ?? [])].map((file) => named(file, file.webkitRelativePath || file.name));
