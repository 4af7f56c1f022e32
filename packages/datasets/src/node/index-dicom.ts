import { existsSync } from 'node:fs';
import { dirname, join, parse, relative, resolve, sep } from 'node:path';
import { type Finding, type TaskOptions, TomokitError } from '@tomokit/volume';
import { abortable, groupBy } from '@tomokit/volume/internal';
import type { DicomSeries } from '@tomokit/volume-io/dicom';
import { describeSeries, pathWithoutIdentifiers, seriesList } from '@tomokit/volume-io/node/internal';
import { toPath } from '@tomokit/volume/node/internal';
import { type Path, listDicomSeries } from '@tomokit/volume-io/node';
import { aboutScan, pseudonym, readText, shownPath, writeSeriesList } from '@tomokit/volume-io/node/internal';
import { type SeriesFilter, bestSeries } from '../choose-series.js';
import { writeManifest } from './layouts/manifest.js';

/** A study that became a row of the manifest, under pseudonyms. */
export interface IndexedCase {
  readonly name: string;
  readonly image: string;
  readonly patient: string;
  /** The chosen series, in words. */
  readonly series: string;
  readonly findings: Finding[];
}

/** A study that gave no case, and why. */
export interface RefusedStudy {
  readonly patient: string;
  /** Within the export, with stars for the patient's identifiers. */
  readonly folder: string;
  readonly reason: string;
}

function foldersAbove(file: string): string[] {
  const folder = dirname(file);
  return folder === file ? [] : [folder, ...foldersAbove(folder)];
}

/** Every folder that has a file of the series in it or below it. */
const foldersOf = ({ files }: DicomSeries): string[] => [
  ...new Set(groupBy(files, dirname).flatMap(([file]) => foldersAbove(file))),
];

function commonFolder(files: string[]): string {
  const holdsAll = (folder: string): boolean => files.every((file) => file.startsWith(join(folder, sep)));
  return foldersAbove(files[0]).find(holdsAll) ?? parse(files[0]).root;
}

function refusal(study: DicomSeries[], best: DicomSeries[]): string | undefined {
  if (best.length === 0) return `no series is a 3D volume that fits:${seriesList(study)}`;
  if (best.length > 1) return `${best.length} series fit equally well:${seriesList(best)}`;
  return best[0].fault && `${describeSeries(best[0])}: ${best[0].fault.message}`;
}

/** Annotations or names that a user has added since would be lost. */
async function assertReplaceable(manifest: string): Promise<void> {
  if (!existsSync(manifest)) return;
  const [header, ...rows] = (await readText(manifest)).trim().split(/\r?\n/);
  const isOurs = (row: string): boolean => /^case-[\da-f]{12},.+,patient-[\da-f]{12}$/.test(row);
  if (header === 'case,image,patient' && rows.every(isOurs)) return;
  throw new TomokitError(
    'bad-argument',
    'this is no unedited index, and would be overwritten: write elsewhere',
    {
      file: manifest,
    },
  );
}

/**
 * Writes a manifest with a case for each study in which one series fits best. A case's image is the
 * series' folder; if that holds other series or names the patient, it is a `.series` list beside the manifest.
 */
export async function indexDicom(
  exported: Path,
  out: Path,
  options: SeriesFilter & TaskOptions = {},
): Promise<{ cases: IndexedCase[]; refused: RefusedStudy[] }> {
  const [folder, manifest] = [toPath(exported, 'the folder'), toPath(out, "the manifest's path")];
  await assertReplaceable(manifest);
  const all = await abortable(options, () =>
    aboutScan(folder, () => listDicomSeries(resolve(folder), options)),
  );
  // An anonymiser may have blanked both, and then only folders tell studies apart.
  const studyKey = ({ patientKey, studyUid, files }: DicomSeries): string =>
    patientKey || studyUid ? `${studyUid}\n${patientKey}` : relative(folder, dirname(files[0]));
  const studies = groupBy(all, studyKey)
    // A study of reports alone, such as an export's directory, is no loss.
    .filter(
      (study) =>
        study.some(({ kind }) => kind !== 'other') ||
        study.some(({ modality }) => /^(CT|MR)$/.test(modality)),
    );
  if (studies.length === 0)
    throw new TomokitError('bad-input', 'it holds no DICOM scan', { file: await shownPath(folder) });
  const seriesCounts = new Map(
    groupBy(all.flatMap(foldersOf), (path) => path).map((paths) => [paths[0], paths.length]),
  );
  const home = dirname(resolve(manifest));
  const cases: IndexedCase[] = [];
  const refused: RefusedStudy[] = [];
  for (const visits of groupBy(studies, (study) => study[0].patientKey || study)) {
    const patient = pseudonym('patient', visits.map(([series]) => studyKey(series)).sort()[0]);
    for (const study of visits) {
      const best = bestSeries(study, options);
      const reason = refusal(study, best);
      if (reason) {
        const place = relative(folder, commonFolder(study.flatMap(({ files }) => files))) || '.';
        refused.push({ patient, folder: pathWithoutIdentifiers(place, study[0]), reason });
        continue;
      }
      const [chosen] = best;
      const name = pseudonym('case', studyKey(chosen), chosen.seriesUid);
      let image = commonFolder(chosen.files);
      const way = relative(home, image);
      if (seriesCounts.get(image)! > 1 || way === '' || pathWithoutIdentifiers(way, chosen) !== way) {
        image = join(home, `${parse(manifest).name}-series`, `${name}.series`);
        await writeSeriesList(image, chosen.files);
      }
      cases.push({ name, image, patient, series: describeSeries(chosen), findings: chosen.findings });
    }
  }
  if (cases.length > 0)
    await writeManifest(
      manifest,
      cases.map(({ name, image, patient }) => ({ name, image, patient })),
    );
  return { cases, refused };
}
