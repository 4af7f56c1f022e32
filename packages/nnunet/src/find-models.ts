import { type NnunetFiles, modelFolders, toFiles } from './folder/files.js';
import { type OpenOptions, openFolder } from './folder/open.js';
import type { NnunetModel } from './model.js';
import { openTotalSegmentator } from './totalsegmentator/open.js';
import {
  type TotalSegmentatorName,
  type TotalSegmentatorPart,
  totalSegmentatorTasks,
} from './totalsegmentator/tasks.js';

/** A model that `findModels` found, not yet opened. */
export interface FoundModel {
  /** TotalSegmentator's name for it, or else its folder. */
  readonly name: string;
  readonly open: (options?: OpenOptions) => Promise<NnunetModel>;
}

/** Lists every model in the files. A complete set of TotalSegmentator's folders counts as one named model. */
export async function findModels(given: NnunetFiles): Promise<FoundModel[]> {
  const files = await toFiles(given);
  const folders = modelFolders(files);
  const isIn = (path: string, { folder }: TotalSegmentatorPart) => `/${path}`.includes(`/${folder}/`);
  function find(part: TotalSegmentatorPart) {
    const own = new Map([...files].filter(([path]) => isIn(path, part)));
    return Promise.resolve(own.size > 0 ? { files: own, path: part.folder } : undefined);
  }
  const tasks = Object.entries(totalSegmentatorTasks).filter(([, { parts }]) =>
    parts.every((part) => folders.some((folder) => isIn(folder, part))),
  );
  const others = folders.filter(
    (folder) => !tasks.some(([, { parts }]) => parts.some((part) => isIn(folder, part))),
  );
  return [
    ...tasks.map(([name]): FoundModel => ({
      name,
      open: (options = {}) => openTotalSegmentator(name as TotalSegmentatorName, find, options),
    })),
    ...others.map((folder): FoundModel => ({
      name: folder.slice(0, -1) || 'nnU-Net',
      open: (options = {}) => openFolder(files, folder, options),
    })),
  ];
}
