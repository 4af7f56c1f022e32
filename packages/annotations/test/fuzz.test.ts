import { createGrid, isTomokitError, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseAdamLocations, parseDetectionsCsv, parseSpheres } from '../src/index.js';

const grid = createGrid({ size: [9, 9, 9], affine: scalingAffine([1, 1, 1]), space: 'RAS' });
const pieces = [
  ...',;\t|"\n\r#=-.e09 {}[]:\0\uFEFF',
  '',
  'null',
  '1e308',
  'LPS',
  '[]',
  '{}',
  'x',
  'constructor',
];
const edits = fc.array(fc.tuple(fc.nat(400), fc.nat(12), fc.constantFrom(...pieces)), {
  minLength: 1,
  maxLength: 4,
});

it.each([
  ['CSV', parseSpheres, 'case,x,y,z,label,treated\na,1.5,2,3,"n, 1",no\na,1,5,7,d,no\n'],
  [
    '.fcsv',
    parseSpheres,
    '# CoordinateSystem = LPS\n# columns = id,x,y,z,associatedNodeID\n1,1,2,3,,2,0\n2,1,5,7,,2,0',
  ],
  [
    '.mrk.json',
    parseSpheres,
    '{"markups":[{"type":"Line","coordinateUnits":["mm"],"controlPoints":[{"position":[1,2,3]},{"position":[1,5,7]}]}]}',
  ],
  ['location.txt', (text) => parseAdamLocations(text, grid), '1, 2, 3, 1.5\n4, 5, 6, 2\n'],
  ['detections.csv', parseDetectionsCsv, 'x_mm,y_mm,z_mm,approx_size_mm,score\n1,2,3,4,0.5\n'],
])('a damaged %s gives finite points or a message', (_, parse, clean) => {
  expect(parse(clean)).not.toEqual([]);
  fc.assert(
    fc.property(edits, (edits) => {
      const text = edits.reduce((text, [place, length, piece]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + piece + text.slice(at + length);
      }, clean);
      try {
        return parse(text).every(({ centre }) => centre.length === 3 && centre.every(Number.isFinite));
      } catch (error) {
        return isTomokitError(error);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

it.each([' ', '"', ',', ' "', '1 ', '1', ',associatedNodeID', 'not '])(
  'a long run of %j is read in linear time',
  (unit) => {
    const run = unit.repeat(1e5 / unit.length);
    const before = process.cpuUsage();
    for (const text of [`${run}!`, `x,y,z,label\n1,2,3,${run}!\n1,2,${run}!`])
      for (const parse of [parseSpheres, (text) => parseAdamLocations(text, grid)])
        expect(() => parse(text)).toThrow(expect.objectContaining({ name: 'TomokitError' }));
    expect(process.cpuUsage(before).user).toBeLessThan(5e6);
  },
);
