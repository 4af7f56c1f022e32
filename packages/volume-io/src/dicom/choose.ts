import { type Finding, TomokitError } from '@tomokit/volume';
import { groupBy, note, warning } from '@tomokit/volume/internal';
import type { PartOptions } from '../header.js';
import { withoutIdentifiers } from './identifiers.js';
import type { DicomSeries } from './summary.js';

/** Which DICOM series, and which of its volumes, to read. */
export interface SeriesOptions extends PartOptions {
  /** The number of the DICOM series to read, where there are several. */
  readonly series?: number;
}

const mostListed = 20;

/** One line about a series, with none of the patient's identifiers. */
export function describeSeries(series: DicomSeries): string {
  const { number, volume, variant, component, modality, description, kind, files, size, spacingMm } = series;
  const facts = [
    modality,
    description && `"${withoutIdentifiers(description, series)}"`,
    component,
    variant && withoutIdentifiers(variant, series),
    size && spacingMm
      ? `${size.join('×')} at ${spacingMm.map((mm) => Number(mm.toFixed(2))).join('×')} mm`
      : `${files.length} ${files.length === 1 ? 'file' : 'files'}`,
    {
      volume: '',
      scout: 'a scout',
      projection: 'a projection',
      slices: '2D',
      other: series.labels ? 'labels' : 'no scan',
    }[kind],
  ];
  return `series ${number ?? 'without a number'}${volume === undefined ? '' : `, volume ${volume}`}: ${facts.filter(Boolean).join(', ')}`;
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

/** Sets aside the phase images of a study, and the real and imaginary ones that come with a magnitude. */
export function magnitudes<Series extends DicomSeries>(study: Series[]): Series[] {
  const bySeries = groupBy(
    preferring(study, ({ component }) => component !== 'phase'),
    ({ seriesUid, number }) => `${seriesUid} ${number}`,
  );
  return bySeries.flatMap((volumes) => preferring(volumes, ({ component }) => !component));
}

/** Whether the series matches the `series` and `volume` options. An unset option matches any. */
export const isAskedFor = ({ number, volume = 0, kind }: DicomSeries, options: SeriesOptions): boolean =>
  (options.series === undefined || options.series === number) &&
  (options.volume === undefined || (options.volume === volume && kind === 'volume'));

/** Advice on how to pick one of these volumes. It names `convert`, as some commands lack the options. */
function howToChoose(volumes: DicomSeries[]): string {
  const [{ number, volume }] = volumes;
  const areDistinct = (key: (series: DicomSeries) => unknown): boolean =>
    groupBy(volumes, key).length === volumes.length;
  const option = [
    number !== undefined && volumes.some((other) => other.number !== number) && `--series ${number}`,
    volumes.some((other) => other.volume !== undefined && other.number === number) &&
      `--volume ${volume ?? 0}`,
  ].filter(Boolean);
  const ways = [
    areDistinct((one) => `${one.number} ${one.volume ?? 0}`) &&
      option.length > 0 &&
      `choose as \`tomokit convert ${option.join(' ')}\` does`,
    areDistinct(({ files }) => files[0]) && 'name a file of the one that you need',
    areDistinct(({ patientKey, studyUid }) => patientKey + studyUid) && 'run tomokit index',
  ];
  return ways.filter(Boolean).join(', or ') || 'name a file of the series that you need';
}

/**
 * Picks the series to read. It prefers 3D volumes to scouts and projections and, within a study, original
 * magnitude images to reformats and phase images. Throws unless exactly one is left.
 */
export function chooseSeries<Series extends DicomSeries>(
  all: Series[],
  options: SeriesOptions,
): { chosen: Series; findings: Finding[] } {
  if (all.length === 0) throw new TomokitError('bad-input', 'it holds no readable DICOM file');
  const asked = all.filter((series) => isAskedFor(series, options));
  if (asked.length === 0) {
    const wanted = (['series', 'volume'] as const).flatMap((key) =>
      options[key] === undefined ? [] : `${key} ${options[key]}`,
    );
    throw new TomokitError('bad-input', `there is no ${wanted.join(', ')} among these:${seriesList(all)}`);
  }
  const volumes = preferring(asked, ({ kind }) => kind === 'volume');
  const left = groupBy(volumes, ({ patientKey, studyUid }) => patientKey + studyUid).flatMap((study) =>
    preferring(magnitudes(study), (series) => series.kind === 'volume' && isOriginal(series)),
  );
  if (left.length > 1) {
    const found =
      left[0].kind === 'volume'
        ? `${left.length} DICOM volumes; ${howToChoose(left)}`
        : 'no 3D volume among its DICOM series';
    throw new TomokitError('bad-input', `it holds ${found}:${seriesList(all)}`);
  }
  const [chosen] = left;
  const findings: Finding[] = [];
  if (chosen.kind === 'scout' || chosen.kind === 'projection') {
    findings.push(warning('no-scan', `this is a ${chosen.kind}, not a scan`));
  }
  if (asked.length > 1) {
    const message = `of ${asked.length} series, this one was read: ${describeSeries({ ...chosen, description: '' })}`;
    findings.push(note('series-chosen', message));
  }
  return { chosen, findings };
}
