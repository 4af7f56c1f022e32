import { TomokitError, distanceBetween } from '@tomokit/volume';
import { type Fields, markupsSchema, parseJson } from './markups.js';
import { inRas } from './coordinates.js';
import { sphereFromPoints } from './point-pairs.js';
import { type Reading, type StoredAneurysm, readingVersion, sortMarkups } from './reading.js';

type Wanted = Reading['aneurysms'][number];

const ends = ['neck', 'dome'] as const;

/** Matches each aneurysm to a stored one that it touches, closest first. A match counts as an edit. */
function pairUp(wanted: readonly Wanted[], stored: readonly StoredAneurysm[]): Map<StoredAneurysm, Wanted> {
  const candidates = wanted.flatMap((now) => {
    const { centre, radiusMm } = sphereFromPoints(now.neck, now.dome);
    return stored
      .filter(({ sphere }) => distanceBetween(centre, sphere.centre) <= radiusMm + sphere.radiusMm)
      .filter(({ sphere }) => now.ignored ?? !sphere.ignored)
      .map((was) => ({
        was,
        now,
        movedMm: distanceBetween(now.neck, was.sphere.neck) + distanceBetween(now.dome, was.sphere.dome),
      }));
  });
  const [pairs, taken] = [new Map<StoredAneurysm, Wanted>(), new Set<Wanted>()];
  for (const { was, now } of candidates.sort((a, b) => a.movedMm - b.movedMm)) {
    if (pairs.has(was) || taken.has(now)) continue;
    pairs.set(was, now);
    taken.add(now);
  }
  return pairs;
}

function adjust(was: StoredAneurysm, now: Wanted): void {
  for (const end of ends)
    if (distanceBetween(was[end].position, now[end]) > 0)
      was[end].fields.position = was.markup.stored(now[end]);
  const { fields } = was.dome;
  if (now.ignored && !was.sphere.ignored)
    fields.description = typeof fields.description === 'string' ? `${fields.description}; ignore` : 'ignore';
}

/** Removes an aneurysm's two points. Returns whether its markup is then empty. */
function remove({ markup: { fields }, neck, dome }: StoredAneurysm): boolean {
  const left = (fields.controlPoints as Fields[]).filter((one) => one !== neck.fields && one !== dome.fields);
  fields.controlPoints = left;
  return left.length === 0;
}

function lineOf(aneurysm: Wanted, number: number): Fields {
  const controlPoints = ends.map((end, i) => ({
    id: `${i + 1}`,
    label: `${end}-${number}`,
    description: aneurysm.ignored ? 'ignore' : '',
    position: inRas(aneurysm[end], 'LPS'),
    positionStatus: 'defined',
  }));
  return { type: 'Line', coordinateSystem: 'LPS', controlPoints };
}

/**
 * Writes a reading as a 3D Slicer `.mrk.json` file, with a line markup for each new aneurysm. Pass the file's
 * present text as `earlier` to keep all but the points of changed or removed aneurysms.
 */
export function formatReading({ aneurysms, read }: Reading, earlier?: string): string {
  if (!aneurysms.every(({ neck, dome }) => distanceBetween(neck, dome) > 0))
    throw new TomokitError('bad-argument', "an aneurysm's neck and dome must be two different points");
  const root = earlier === undefined ? { '@schema': markupsSchema, markups: [] } : parseJson(earlier);
  const { stored } = sortMarkups(root);
  const pairs = pairUp(aneurysms, stored);
  const emptied = new Set<Fields>();
  for (const was of stored) {
    if (pairs.has(was)) adjust(was, pairs.get(was)!);
    else if (remove(was)) emptied.add(was.markup.fields);
  }
  const kept = new Set(pairs.values());
  const markups = [
    ...(root.markups as Fields[]).filter((markup) => !emptied.has(markup)),
    ...aneurysms.flatMap((aneurysm, i) => (kept.has(aneurysm) ? [] : lineOf(aneurysm, i + 1))),
  ];
  // A file with no markup would give Slicer nothing to load.
  if (markups.length === 0) markups.push({ type: 'Fiducial', coordinateSystem: 'LPS', controlPoints: [] });
  return `${JSON.stringify({ ...root, tomokit: { version: readingVersion, read }, markups }, null, 2)}\n`;
}
