import { type Reading, parseReading, pointsOfSphere, readMark } from '@tomokit/annotations';
import { type Case, type ReadingCase, annotationFiles, loadLesions } from '@tomokit/datasets/node';
import type { CaseDetails } from '@tomokit/viewer/api';
import { TomokitError, aboutFile } from '@tomokit/volume';
import { isVolumePath, readVolumeInfo, volumeFiles } from '@tomokit/volume-io/node';
import { describeFailure } from '../failure.js';
import { countOf } from '../output.js';
import type { Confined } from './confined.js';
import { Refusal } from './refusal.js';
import { readSaved } from './saving.js';

export const widerFolder = 'run tomokit view on a folder that holds the scans too';

/** A scan that only results tell of has nowhere to save. */
export type ViewedCase = Pick<ReadingCase, 'entry'> & Partial<ReadingCase>;

type Opened = Omit<CaseDetails, 'files'>;

const unread: Reading = { aneurysms: [], read: false };

async function namesWithin(files: readonly string[], within: Confined): Promise<string[] | undefined> {
  const names = await Promise.all(files.map((file) => within.nameOf(file)));
  return names.every(Boolean) ? (names as string[]) : undefined;
}

async function openListed(entry: Case, within: Confined): Promise<Opened> {
  const { annotation } = entry;
  if (!annotation || annotation === 'none') return { reading: { ...unread, read: !!annotation }, notes: [] };
  const files = await annotationFiles(annotation);
  const parts = await Promise.all(files.filter(isVolumePath).map((file) => volumeFiles(file)));
  if (!(await namesWithin([...files, ...parts.flat()], within)))
    throw new TomokitError('bad-input', 'it lies outside the folder');
  const { aneurysms, ignored, mask } = await loadLesions(entry);
  const pairs = [
    ...aneurysms.map(pointsOfSphere),
    ...ignored.map((sphere) => ({ ...pointsOfSphere(sphere), ignored: true as const })),
  ];
  const outlines =
    'Its aneurysms are outlined in a mask. Once you save, your spheres count instead; the mask is kept.';
  return { reading: { aneurysms: pairs, read: true }, notes: mask ? [outlines] : [] };
}

async function openReading({ entry, reading: file }: ViewedCase, within: Confined): Promise<Opened> {
  const saved = file && (await within.nameOf(file)) ? await readSaved(file) : undefined;
  try {
    if (!saved) return await openListed(entry, within);
    const { aneurysms, others } = await aboutFile(file!, () => parseReading(saved.text));
    const kept = `Its file also has ${countOf(others.length, 'other markup')}, such as a curve or unpaired points. They are kept, and do not count as aneurysms.`;
    const reading = { aneurysms, read: readMark(saved.text) ?? (!!entry.annotation && aneurysms.length > 0) };
    return { reading, saved, notes: others.length > 0 ? [kept] : [] };
  } catch (error) {
    // A folder of masks offers each for both tasks, and those of organs are no fault.
    const isOrgans = !saved && entry.annotation === entry.label;
    const notes = isOrgans ? [] : [`Its annotation is not shown: ${describeFailure(error)}`];
    return { reading: unread, saved, notes };
  }
}

export async function detailsOf(viewed: ViewedCase, within: Confined): Promise<CaseDetails> {
  const { image } = viewed.entry;
  const found = await volumeFiles(image);
  const files = await namesWithin(found, within);
  if (!files) throw new Refusal(403, `its scan lies outside the folder; ${widerFolder}`);
  // Such is the list of a scan that cannot be read, and this tells why.
  if (found.length === 1) await readVolumeInfo(image);
  return { files, ...(await openReading(viewed, within)) };
}
