import { dirname, join, parse, relative, resolve, sep } from 'node:path';
import { type Finding, type TaskOptions, TomokitError, isTomokitError } from '@tomokit/volume';
import { abortable, groupBy, warning } from '@tomokit/volume/internal';
import { openOwnFiles, toPath } from '@tomokit/volume/node/internal';
import { type DicomSeries, type Path, listDicomSeries } from '@tomokit/volume-io/node';
import {
  describeSeries,
  keyFileOf,
  portablePath,
  pseudonym,
  readText,
  renamed,
  scansOf,
  seriesList,
  seriesPseudonym,
  updateKey,
  writeSeriesList,
} from '@tomokit/volume-io/node/internal';
import { chooseLabels, labelsByScan } from '../choose-labels.js';
import { type SeriesFilter, bestSeries } from '../choose-series.js';
import { mapPaths } from '../dataset.js';
import { formatManifest } from '../manifest.js';
import { namesAneurysm } from './lesion-masks.js';

/** A study that became a row of the manifest, under pseudonyms. */
export interface IndexedCase {
  readonly name: string;
  readonly image: string;
  /** The `.series` list of its Segmentations and RT Structure Sets, unless they hold only aneurysms. */
  readonly label?: string;
  /** The path of the same list, if any of its segments is named as an aneurysm. */
  readonly annotation?: string;
  readonly patient: string;
  /** The chosen series, in words. */
  readonly series: string;
  readonly findings: Finding[];
}

/** A study that gave no case, and why. */
export interface RefusedStudy {
  /** A pseudonym. The key file maps it to the study's folder. */
  readonly name: string;
  readonly patient: string;
  readonly reason: string;
}

const strayLabels = warning(
  'stray-labels',
  'its study has labels of a scan that is not in the export; they are not used',
);

function foldersAbove(file: string): string[] {
  const folder = dirname(file);
  return folder === file ? [] : [folder, ...foldersAbove(folder)];
}

function commonFolder(files: string[]): string {
  const holdsAll = (folder: string): boolean => files.every((file) => file.startsWith(join(folder, sep)));
  return foldersAbove(files[0]).find(holdsAll) ?? parse(files[0]).root;
}

function faultOf(study: DicomSeries[], best: DicomSeries[]): string | undefined {
  if (best.length === 0) return `no series is a 3D volume that fits:${seriesList(study)}`;
  if (best.length > 1) return `${best.length} series fit equally well:${seriesList(best)}`;
  return best[0].fault && `${describeSeries(best[0])}: ${best[0].fault.message}`;
}

/** Whether a manifest that was stored without a hash has nothing that a user added. */
async function isUnedited(manifest: string): Promise<boolean> {
  const [header, ...rows] = (await readText(manifest)).trim().split(/\r?\n/);
  const isOurs = (row: string): boolean => /^case-[\da-f]{12},.+,patient-[\da-f]{12}$/.test(row);
  return header === 'case,image,patient' && rows.every(isOurs);
}

/**
 * Writes a DICOM export's manifest, with a case for each study in which one series fits best. It holds only
 * pseudonyms: each image and label is a `.series` list beside it, and only the file `key` has the folders.
 */
export async function indexDicom(
  exported: Path,
  out: Path,
  options: SeriesFilter & TaskOptions = {},
): Promise<{ cases: IndexedCase[]; refused: RefusedStudy[]; key: string }> {
  const [folder, manifest] = [toPath(exported, 'the folder'), resolve(toPath(out, "the manifest's path"))];
  const { dir: home, name: stem, base } = parse(manifest);
  const [lists, key, mark] = [join(home, `${stem}-series`), keyFileOf(join(home, stem)), `../${base}`];
  const own = await openOwnFiles(lists, { mark, isOurs: () => isUnedited(manifest) });
  await own.protect([mark]);
  const all = await abortable(options, () =>
    listDicomSeries(resolve(folder), options).catch((error: unknown) => {
      throw isTomokitError(error) && error.file ? renamed(error, 'the export') : error;
    }),
  );
  // If an anonymiser has blanked both the patient and the study UID, only folders tell studies apart.
  const studyKey = ({ patientKey, studyUid, files }: DicomSeries): string =>
    patientKey || studyUid ? `${studyUid}\n${patientKey}` : relative(folder, dirname(files[0]));
  const studies = groupBy(all, studyKey)
    // A study with no images, such as reports or a DICOMDIR, is dropped without a warning.
    .filter(
      (study) =>
        study.some(({ kind }) => kind !== 'other') ||
        study.some(({ modality }) => /^(CT|MR)$/.test(modality)),
    );
  if (studies.length === 0) throw new TomokitError('bad-input', 'the export holds no DICOM scan');
  const cases: IndexedCase[] = [];
  const refused: RefusedStudy[] = [];
  const series = new Map<string, { folder: string; files: string[]; labels?: true }>();
  const labelsOf = labelsByScan(all, options);
  const listOf = (name: string): string => join(lists, `${name}.series`);

  function withLabels(entry: IndexedCase, scan: DicomSeries): IndexedCase {
    const { chosen, findings } = chooseLabels(labelsOf.get(scan) ?? []);
    const [names, files] = [
      chosen.flatMap(({ labels }) => labels!.names),
      chosen.flatMap((one) => one.files),
    ];
    const alias = `${entry.name}-label`;
    if (files.length > 0) series.set(alias, { folder: commonFolder(files), files, labels: true });
    return {
      ...entry,
      ...(!names.every(namesAneurysm) && { label: listOf(alias) }),
      ...(names.some(namesAneurysm) && { annotation: listOf(alias) }),
      findings: [...entry.findings, ...findings],
    };
  }

  for (const visits of groupBy(studies, (study) => study[0].patientKey || study)) {
    // Without a UID in it, a pseudonym could be traced by guessing record numbers or folder names.
    const keys = visits.map(async ([first]) => (first.studyUid ? studyKey(first) : seriesPseudonym(first)));
    const patient = pseudonym('patient', (await Promise.all(keys)).sort()[0]);
    for (const study of visits) {
      const best = bestSeries(study, options, (one) => labelsOf.has(one));
      const reason = faultOf(study, best);
      const [chosen = study[0]] = best;
      const name = await seriesPseudonym(chosen);
      const files = reason ? study.flatMap((one) => one.files) : chosen.files;
      series.set(name, { folder: commonFolder(files), files });
      const entry = {
        name,
        image: listOf(name),
        patient,
        series: describeSeries(chosen),
        findings: chosen.findings,
      };
      if (study.some((one) => one.labels && scansOf(one.labels, all).length === 0))
        entry.findings = [...entry.findings, strayLabels];
      if (reason) refused.push({ name, patient, reason });
      else cases.push(withLabels(entry, chosen));
    }
  }
  // A relative path stays right when the manifest and the export move together.
  const placeOf = (path: string) => portablePath(home, path).replace(/^(?!\.\.\/|\/|\w:)/, './');
  await updateKey(key, new Map([...series].map(([name, found]) => [name, placeOf(found.folder)])));
  for (const name of cases.flatMap(({ name }) => [name, `${name}-label`]).filter((name) => series.has(name)))
    await writeSeriesList(listOf(name), { pseudonym: name, key, ...series.get(name)! });
  const rows = cases.map((entry) => mapPaths(entry, (path) => portablePath(home, path)));
  if (cases.length > 0) await own.write({ [mark]: formatManifest(rows) });
  return { cases, refused, key };
}
