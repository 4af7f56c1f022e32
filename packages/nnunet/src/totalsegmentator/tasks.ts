import type { Card } from '@tomokit/model-file';
import type { Vec3 } from '@tomokit/volume';
import { ctParts, mrParts } from './classes.js';

/** One published network. */
export interface TotalSegmentatorPart {
  /** Its name among the weights on disk. */
  readonly folder: string;
  readonly url: string;
  /** The name of each of its output classes, from class 1. */
  readonly structures: readonly string[];
}

/** One of TotalSegmentator's tasks, at one resolution. */
export interface TotalSegmentatorTask {
  readonly summary: string;
  readonly channel: string;
  /** Its networks. Where their labels overlap, a later one overwrites an earlier one. */
  readonly parts: readonly TotalSegmentatorPart[];
  readonly trainer: string;
  readonly spacingMm: Vec3;
  readonly tileStep: number;
  /** Default: every numbered fold. */
  readonly folds?: readonly string[];
  /** The task that first finds where chosen structures lie. */
  readonly locator?: TotalSegmentatorName;
  readonly card: Card;
}

/** The names of TotalSegmentator's models. */
export type TotalSegmentatorName =
  `totalsegmentator${'' | '-fast' | '-fastest' | '-mr' | '-mr-fast' | '-mr-fastest' | '-aneurysm'}`;

export const nnunetCitation =
  'Isensee et al., Nature Methods 18, 203-211 (2021), doi:10.1038/s41592-020-01008-z';

const releases = 'https://github.com/wasserth/TotalSegmentator/releases/download';
const part = (release: string, folder: string, structures: readonly string[]): TotalSegmentatorPart => ({
  folder,
  url: `${releases}/${release}-weights/${folder}.zip`,
  structures,
});
const ctPart = (id: number, name: string, structures: readonly string[]) =>
  part('v2.0.0', `Dataset${id}_TotalSegmentator_${name}_${id === 292 ? 1532 : 1559}subj`, structures);
const mrPart = (id: number, name: string, structures: readonly string[]) =>
  part('v2.5.0', `Dataset${id}_TotalSegMRI_${name}_1088subj`, structures);

const cardOf = (paper: string, licence = 'Apache-2.0', use = 'For research only.'): Card => ({
  description: `Published with TotalSegmentator. Cite ${paper}; and nnU-Net: ${nnunetCitation}.`,
  intendedUse: `${use} Not a medical device.`,
  licence,
});
const ctCard = cardOf(
  'Wasserthal et al., Radiology: Artificial Intelligence (2023), doi:10.1148/ryai.230024',
);
const mrCard = cardOf("Akinci D'Antonoli et al., Radiology (2025), doi:10.1148/radiol.241613");

const wholeBody = (mm: number) => ({ spacingMm: [mm, mm, mm] as const, tileStep: 0.8, folds: ['0'] });
const ct = (mm: number, parts: TotalSegmentatorPart[]): TotalSegmentatorTask => ({
  summary: `TotalSegmentator: 117 structures in CT, at ${mm} mm`,
  channel: 'CT',
  parts,
  trainer: parts.length > 1 ? 'nnUNetTrainerNoMirroring' : 'nnUNetTrainer_4000epochs_NoMirroring',
  ...wholeBody(mm),
  locator: 'totalsegmentator-fastest',
  card: ctCard,
});
const mr = (mm: number, parts: TotalSegmentatorPart[]): TotalSegmentatorTask => ({
  summary: `TotalSegmentator: 50 structures in MR, at ${mm} mm`,
  channel: 'MR',
  parts,
  trainer: 'nnUNetTrainer_2000epochs_NoMirroring',
  ...wholeBody(mm),
  locator: 'totalsegmentator-mr-fast',
  card: mrCard,
});

/** TotalSegmentator's models by name, as of its version 2.18. */
export const totalSegmentatorTasks: Readonly<Record<TotalSegmentatorName, TotalSegmentatorTask>> = {
  totalsegmentator: ct(
    1.5,
    ['organs', 'vertebrae', 'cardiac', 'muscles', 'ribs'].map((name, i) =>
      ctPart(291 + i, `part${i + 1}_${name}`, ctParts[i]),
    ),
  ),
  'totalsegmentator-fast': ct(3, [ctPart(297, 'total_3mm', ctParts.flat())]),
  'totalsegmentator-fastest': ct(6, [ctPart(298, 'total_6mm', ctParts.flat())]),
  'totalsegmentator-mr': mr(1.5, [
    mrPart(850, 'part1_organs', mrParts[0]),
    mrPart(851, 'part2_muscles', mrParts[1]),
  ]),
  'totalsegmentator-mr-fast': mr(3, [mrPart(852, 'total_3mm', mrParts.flat())]),
  'totalsegmentator-mr-fastest': mr(6, [mrPart(853, 'total_6mm', mrParts.flat())]),
  'totalsegmentator-aneurysm': {
    summary: 'TotalSegmentator: intracranial aneurysms in TOF-MRA; non-commercial use only',
    channel: 'TOF',
    parts: [part('v2.5.0', 'Dataset615_MAXIMUS', ['brain_aneurysm'])],
    trainer: 'nnUNetTrainerDiceTopK10Loss_2000epochs',
    spacingMm: [0.390625, 0.390625, 0.5000016391277313],
    tileStep: 0.5,
    card: cardOf(
      'Indrakanti et al., Journal of Imaging Informatics in Medicine (2025), doi:10.1007/s10278-025-01533-3',
      'CC BY-NC 4.0: non-commercial use only',
      'For non-commercial research only (CC BY-NC 4.0), on TOF-MRA.',
    ),
  },
};

/** Whether `name` is a key of `totalSegmentatorTasks`. */
export function isTotalSegmentatorName(name: string): name is TotalSegmentatorName {
  return Object.hasOwn(totalSegmentatorTasks, name);
}
