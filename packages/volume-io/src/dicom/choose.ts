import { type Finding, TomokitError } from '@tomokit/volume';
import { groupBy } from '@tomokit/volume/internal';
import { withoutIdentifiers } from './identifiers.js';
import type { DicomSeries } from './summary.js';

/** The choice of a DICOM series. */
export interface SeriesOptions {
  /** The number of the DICOM series to read, where there are several. */
  readonly series?: number;
}

const mostListed = 20;

/** One line about a series, with none of the patient's identifiers. */
export function describeSeries(series: DicomSeries): string {
  const { number, modality, description, kind, files, size, spacingMm } = series;
  const facts = [
    modality,
    description && `"${withoutIdentifiers(description, series)}"`,
    size && spacingMm
      ? `${size.join('×')} at ${spacingMm.map((mm) => Number(mm.toFixed(2))).join('×')} mm`
      : `${files.length} ${files.length === 1 ? 'file' : 'files'}`,
    { volume: '', scout: 'a scout', projection: 'a projection', slices: '2D', other: 'no scan' }[kind],
  ];
  return `series ${number ?? 'without a number'}: ${facts.filter(Boolean).join(', ')}`;
}

/** Indented lines, one a series, to follow a colon. */
export function seriesList(all: readonly DicomSeries[]): string {
  const lines = groupBy(all.map(describeSeries), (line) => line).map(([line, ...alike]) =>
    alike.length ? `${line} (${alike.length + 1} such)` : line,
  );
  const more = lines.length > mostListed ? [`and ${lines.length - mostListed} more`] : [];
  return [...lines.slice(0, mostListed), ...more].map((line) => `\n  ${line}`).join('');
}

/** The series that pass the test, or all of them if none does. */
export function preferring<Series>(all: Series[], test: (series: Series) => boolean): Series[] {
  return all.some(test) ? all.filter(test) : all;
}

export const isOriginal = ({ imageType }: DicomSeries): boolean => !imageType.startsWith('DERIVED');

/** The one volume that is left when scouts, projections and, within a study, reformats are set aside. */
export function chooseSeries<Series extends DicomSeries>(
  all: Series[],
  { series: number }: SeriesOptions,
): { chosen: Series; findings: Finding[] } {
  if (all.length === 0) throw new TomokitError('bad-input', 'it holds no readable DICOM file');
  const asked = all.filter((series) => number === undefined || series.number === number);
  if (asked.length === 0) {
    throw new TomokitError('bad-input', `there is no series ${number} among these:${seriesList(all)}`);
  }
  const volumes = preferring(asked, ({ kind }) => kind === 'volume');
  const left = groupBy(volumes, ({ patientKey, studyUid }) => patientKey + studyUid).flatMap((study) =>
    preferring(study, (series) => series.kind === 'volume' && isOriginal(series)),
  );
  if (left.length > 1) {
    const found =
      left[0].kind === 'volume'
        ? `${left.length} DICOM volumes. Choose one by its series number, its folder or one of its files, or run tomokit index`
        : 'no 3D volume among its DICOM series';
    throw new TomokitError('bad-input', `it holds ${found}:${seriesList(all)}`);
  }
  const [chosen] = left;
  const findings: Finding[] = [];
  if (chosen.kind === 'scout' || chosen.kind === 'projection') {
    findings.push({ severity: 'warning', code: 'no-scan', message: `this is a ${chosen.kind}, not a scan` });
  }
  if (asked.length > 1) {
    const message = `of ${asked.length} series, this one was read: ${describeSeries(chosen)}`;
    findings.push({ severity: 'note', code: 'series-chosen', message });
  }
  return { chosen, findings };
}
