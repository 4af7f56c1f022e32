// Finding a model among the files of a folder or archive.
import { type ByteSource, blobSource, openZip } from '@tomokit/model-file';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';

/** Files by their paths, with `/` between folders. */
export type Files = ReadonlyMap<string, ByteSource>;

/** A zip archive, or files: zips, or those of a folder, each named by its path. */
export type NnunetFiles = Blob | readonly File[] | Files;

const mostSmallBytes = 2 ** 24;

export async function filesOfZip(zip: ByteSource): Promise<Files> {
  return new Map((await openZip(zip)).map((entry) => [entry.name, entry]));
}

export async function toFiles(given: NnunetFiles): Promise<Files> {
  if (given instanceof Blob) return filesOfZip(blobSource(given));
  if (given instanceof Map) return given as Files;
  if (!Array.isArray(given))
    throw new TomokitError(
      'bad-argument',
      'give a zip as a Blob, or a list of Files; readNnunet takes a path',
    );
  const files = new Map<string, ByteSource>();
  for (const file of given as readonly File[]) {
    const path = file.webkitRelativePath || file.name;
    const inside = /^[^/]*\.zip$/i.test(path)
      ? await aboutFile(path, () => toFiles(file))
      : [[path, blobSource(file)] as const];
    for (const [name, source] of inside) {
      if (files.has(name))
        throw new TomokitError('bad-input', `two of the files are ${name}: give one model at a time`);
      files.set(name, source);
    }
  }
  return files;
}

export async function readSmallFile(files: Files, path: string): Promise<Uint8Array> {
  const source = files.get(path);
  if (!source) throw new TomokitError('bad-input', `${path} is missing`);
  if (source.size > mostSmallBytes) throw new TomokitError('too-large', `${path} is larger than 16 MiB`);
  return source.read(0, source.size);
}

/** Each folder that holds a plans.json, with its slash. */
export function modelFolders(files: Files): string[] {
  const folders = [...files.keys()].flatMap((path) => /^(|.*\/)plans\.json$/.exec(path)?.[1] ?? []);
  const hasFolds = (folder: string) => [...files.keys()].some((path) => path.startsWith(`${folder}fold_`));
  return (folders.some(hasFolds) ? folders.filter(hasFolds) : folders).sort();
}

const nameOf = (folder: string): string => folder.slice(0, -1);

/** The folder whose name ends with `configuration`, or the only one. A cascade's two folders count as one. */
export function chooseFolder(files: Files, configuration?: string): string {
  const all = modelFolders(files);
  if (all.length === 0) {
    const isOld = [...files.keys()].some((path) => path.endsWith('plans.pkl'));
    if (isOld)
      throw new TomokitError('unsupported', 'this is a model of nnU-Net v1, and tomokit runs those of v2');
    const message = 'this holds no nnU-Net model: give the folder with plans.json, dataset.json and fold_0';
    throw new TomokitError('bad-input', message);
  }
  if (configuration === undefined && all.length === 1) return all[0];
  const isFirstStage = (folder: string) =>
    folder.endsWith('__3d_lowres/') && all.includes(folder.replace(/lowres\/$/, 'cascade_fullres/'));
  const endings = [`/${configuration}/`, `__${configuration}/`];
  const found = configuration
    ? all.filter((folder) => endings.some((ending) => `/${folder}`.endsWith(ending)))
    : all.filter((folder) => !isFirstStage(folder));
  if (found.length === 1) return found[0];
  const problem = found.length === 0 ? `no configuration "${configuration}"` : 'several models';
  const list = (found.length === 0 ? all : found).map(nameOf).join(', ');
  throw new TomokitError(
    'bad-argument',
    `this holds ${problem}: give the path of one, or choose with --configuration from ${list}`,
  );
}

/** The folder beside `folder` that holds the configuration `name`: of the same trainer, or else the only one. */
export function findPreviousStage(files: Files, folder: string, name: string): string {
  const parentOf = (path: string) => path.replace(/[^/]*\/$/, '');
  const beside = modelFolders(files).filter(
    (other) => other !== folder && parentOf(other) === parentOf(folder) && other.endsWith(`__${name}/`),
  );
  const same = beside.filter((other) => folder.startsWith(other.slice(0, -name.length - 1)));
  const [found, another] = same.length > 0 ? same : beside;
  if (found && !another) return found;
  const message = `this is a cascade, and needs its first stage beside it: one folder whose name ends with __${name}`;
  throw new TomokitError('bad-input', message);
}

/** The folds that have this checkpoint, numbered ones first. */
export function findFolds(files: Files, folder: string, checkpoint: string): string[] {
  const all = [...files.keys()].flatMap((path) => {
    const match =
      path.startsWith(folder) && /^fold_(\d+|all)\/([^/.][^/]*\.pth)$/.exec(path.slice(folder.length));
    return match ? { fold: match[1], name: match[2] } : [];
  });
  const folds = all.flatMap(({ fold, name }) => (name === checkpoint ? fold : []));
  if (folds.length > 0) return folds.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const others = [...new Set(all.map(({ name }) => name))].join(', ');
  const reason = checkpoint === 'checkpoint_final.pth' ? ', as its training has not ended' : '';
  const advice = others && `${reason}: choose with --checkpoint from ${others}`;
  throw new TomokitError('bad-input', `no fold of the model has a ${checkpoint}${advice}`);
}
