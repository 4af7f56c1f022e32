import { existsSync } from 'node:fs';
import { type Reading, parseReading, pointsOfSphere } from '@tomokit/annotations';
import { readMark } from '@tomokit/annotations/internal';
import { type Case, loadLesions } from '@tomokit/datasets/node';
import { type ReadingCase, annotationFiles } from '@tomokit/datasets/node/internal';
import { describeFailure } from '@tomokit/runs/node/internal';
import type { CaseDetails } from '@tomokit/viewer/api';
import { TomokitError } from '@tomokit/volume';
import { aboutFile } from '@tomokit/volume/internal';
import { isVolumePath, readVolumeInfo } from '@tomokit/volume-io/node';
import { volumeFiles } from '@tomokit/volume-io/node/internal';
import type { Confined } from './confined.js';
import { Refusal } from './refusal.js';
import { readSaved } from './saving.js';

export const widerFolder = 'run tomokit view on a folder that holds the scans too';

/** A case to show. One that is known only from results, and not from a data set, has no files to save to. */
export type ViewedCase = Pick<ReadingCase, 'entry'> & Partial<ReadingCase>;

type Opened = Omit<CaseDetails, 'name' | 'files' | 'channels'>;

const unread: Reading = { aneurysms: [], read: false };

async function namesWithin(files: readonly string[], within: Confined): Promise<string[] | undefined> {
  const names = await Promise.all(files.map((file) => within.nameOf(file)));
  return names.every(Boolean) ? (names as string[]) : undefined;
}

/** Throws unless an annotation or label map, and every file that reading it opens, is inside the folder. */
export async function assertWithin(path: string, within: Confined): Promise<void> {
  const files = await annotationFiles(path);
  const parts = await Promise.all(files.filter(isVolumePath).map((file) => volumeFiles(file)));
  if (!(await namesWithin([...files, ...parts.flat()], within)))
    throw new TomokitError('bad-input', 'it lies outside the folder');
}

async function openListed(entry: Case, within: Confined): Promise<Omit<Opened, 'saved'>> {
  const { annotation } = entry;
  if (!annotation || annotation === 'none') return { reading: { ...unread, read: !!annotation }, notes: [] };
  await assertWithin(annotation, within);
  const { aneurysms, ignored, mask } = await loadLesions(entry);
  const pairs = [
    ...aneurysms.map(pointsOfSphere),
    ...ignored.map((sphere) => ({ ...pointsOfSphere(sphere), ignored: true as const })),
  ];
  const outlines =
    'Its aneurysms are outlined in a mask. Once you save, your spheres count instead; the mask is kept.';
  return { reading: { aneurysms: pairs, read: true }, notes: mask ? [outlines] : [] };
}

async function openReading({ entry, ...paths }: ViewedCase, within: Confined): Promise<Opened> {
  const ifWithin = async (file?: string) => (file && (await within.nameOf(file)) ? file : undefined);
  const file = await ifWithin(paths.reading);
  const saved = await readSaved({ annotation: file, verdicts: await ifWithin(paths.verdicts) });
  try {
    if (!saved.annotation) return { ...(await openListed(entry, within)), saved };
    const { text } = saved.annotation;
    const { aneurysms, read } = await aboutFile(file!, () => parseReading(text));
    // A file in the readings folder does not count as read if it has lost tomokit's read marker.
    const counts = readMark(text) !== undefined || entry.annotation === file;
    return { reading: { aneurysms, read: read && counts }, saved, notes: [] };
  } catch (error) {
    return { reading: unread, saved, notes: [], fault: describeFailure(error) };
  }
}

/** A channel that is missing or outside the folder has no files. The scan still opens. */
async function channelsOf(entry: Case, within: Confined): Promise<CaseDetails['channels']> {
  const { channelNames: names = [], channelFiles, prefer } = entry;
  if (names.length < 2) return undefined;
  async function filesOf(path: string): Promise<string[]> {
    if (!existsSync(path) || !(await within.nameOf(path))) return [];
    return (await namesWithin(await volumeFiles(path, { prefer }), within)) ?? [];
  }
  return { names, files: channelFiles && (await Promise.all(channelFiles.map(filesOf))) };
}

export async function detailsOf(viewed: ViewedCase, within: Confined): Promise<CaseDetails> {
  const { image, prefer, volume } = viewed.entry;
  const found = await volumeFiles(image, { prefer, volume });
  const files = await namesWithin(found, within);
  if (!files) throw new Refusal(403, `its scan lies outside the folder; ${widerFolder}`);
  // An unreadable scan is listed as just its own path. Reading its header then throws the cause.
  if (found.length === 1) await readVolumeInfo(image, { prefer, volume });
  const channels = await channelsOf(viewed.entry, within);
  return { name: viewed.entry.name, files, channels, prefer, ...(await openReading(viewed, within)) };
}
