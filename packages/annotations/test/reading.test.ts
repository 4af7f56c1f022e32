import { readFileSync } from 'node:fs';
import { dataPath, describeWithData } from '@tomokit/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatReading, formatVerdicts, parseReading, parseSpheres, parseVerdicts } from '../src/index.js';
import { readMark, verdictOn, withVerdict } from '../src/internal.js';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const pair = (x) => ({ neck: [x, 2, 3], dome: [x, 6, 3] });
const listed = ({ aneurysms }) =>
  aneurysms.map(({ neck, dome, ignored }) => JSON.stringify([neck, dome, !!ignored])).sort();

it('gives back each of a run of readings saved over one another', () => {
  const point = fc.tuple(...Array(3).fill(fc.integer({ min: -4, max: 4 })));
  const aneurysm = fc
    .record({ neck: point, dome: point, ignored: fc.constant(true) }, { requiredKeys: ['neck', 'dome'] })
    .filter(({ neck, dome }) => `${neck}` !== `${dome}`);
  const reading = fc.record({ aneurysms: fc.array(aneurysm, { maxLength: 4 }), read: fc.boolean() });
  const controlPoints = ['dome-1', 'neck-1 treated', 'neck-2', 'dome-2'].map((label, i) => ({
    label,
    position: [i, 0, 1],
  }));
  const first = JSON.stringify({ markups: [{ type: 'Fiducial', coordinateSystem: 'RAS', controlPoints }] });
  const property = fc.property(fc.constantFrom(undefined, first), fc.array(reading), (text, readings) => {
    for (const one of readings) {
      text = formatReading(one, text);
      expect([listed(parseReading(text)), readMark(text)]).toEqual([listed(one), one.read]);
      expect(formatReading(parseReading(text), text)).toBe(text);
    }
  });
  fc.assert(property, { seed: 1 });
});

it('changes only the points that were moved or removed', () => {
  const line = (x, more) => ({
    type: 'Line',
    coordinateUnits: 'um',
    controlPoints: [2000, 6000].map((y) => ({ position: [-1000 * x, -y, 3000], label: 'ACom', own: 1 })),
    ...more,
  });
  const others = [
    { type: 'Angle', controlPoints: [1, 2, 3].map((x) => ({ position: [x, 0, 0] })) },
    { type: 'Fiducial', controlPoints: [{ position: [9, 9, 9] }] },
  ];
  const earlier = { site: 'A', markups: [line(10, { display: { opacity: 0.5 } }), ...others, line(30)] };
  const text = formatReading({ aneurysms: [pair(11)], read: true }, `\uFEFF${JSON.stringify(earlier)}`);
  expect(JSON.parse(text)).toEqual({
    site: 'A',
    tomokit: { version: 1, read: true },
    markups: [line(11, { display: { opacity: 0.5 } }), ...others],
  });
  expect(parseSpheres(text)).toMatchObject([pair(11)]);
  expect(() => parseSpheres(JSON.stringify(earlier))).toThrow('"Angle"');
  expect(parseReading(JSON.stringify(earlier)).read).toBe(false);
});

it('opens version 1 of both files, and refuses a later or damaged one', () => {
  const [reading, verdicts] = [fixture('version-1.mrk.json'), fixture('version-1.verdicts.json')];
  expect(parseReading(reading)).toMatchObject({ aneurysms: [pair(1)], read: true });
  expect(parseVerdicts(verdicts)).toEqual([
    { centre: [1, 4, 3], sizeMm: 4, score: 0.5, verdict: 'rejected' },
  ]);
  const later = (text) => text.replace('"version": 1', '"version": 2');
  expect(() => formatReading({ aneurysms: [], read: true }, later(reading))).toThrow('newer');
  expect(() => parseVerdicts(later(verdicts))).toThrow('newer');
  expect(() => parseVerdicts(reading)).toThrow('not a file of verdicts');
  expect(() => parseSpheres(verdicts)).toThrow('"markups"');
  for (const text of [
    '',
    'null',
    '[]',
    reading.slice(0, 99),
    reading.replace('defined', 'set'),
    reading.replace('true', '"yes"'),
  ])
    expect(() => parseReading(text)).toThrow(expect.objectContaining({ code: 'bad-input' }));
});

it('keeps a verdict when another threshold shifts its detection', () => {
  const at = (x) => ({ centre: [x, 0, 0], sizeMm: 4, score: 0.5 });
  const verdicts = withVerdict(withVerdict([], at(0), 'accepted'), at(10), 'rejected');
  expect([1, 5, 9].map((x) => verdictOn(verdicts, at(x))?.verdict)).toEqual([
    'accepted',
    undefined,
    'rejected',
  ]);
  expect(parseVerdicts(formatVerdicts(withVerdict(verdicts, at(1), undefined)))).toEqual([verdicts[1]]);
});

describeWithData("3D Slicer's own files", () => {
  it.each(['slicer_ACPC_line', 'slicer_midsag_points'])('%s keeps all that it holds', (name) => {
    const text = readFileSync(dataPath(`markups/${name}.mrk.json`), 'utf8');
    const aneurysms = [...parseReading(text).aneurysms, pair(90)];
    const { markups } = JSON.parse(formatReading({ aneurysms, read: true }, text));
    expect(JSON.stringify(markups.slice(0, -1))).toBe(JSON.stringify(JSON.parse(text).markups));
  });
});
