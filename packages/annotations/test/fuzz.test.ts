import { fuzz, mutated, readsOrExplains } from '@tomokit/testing/fuzz';
import { createGrid, scalingAffine } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { parseAdamLocations, parseDetectionsCsv, parseSpheres } from '../src/index.js';

const grid = createGrid({ size: [9, 9, 9], affine: scalingAffine([1, 1, 1]), space: 'RAS' });

it.each([
  ['CSV', parseSpheres, 'case,x,y,z,label,treated\na,1.5,2,3,"n, 1",no\na,1,5,7,d,no\n'],
  [
    'table of sizes',
    (text) => parseSpheres(text, { caseName: 'P3' }),
    'Subject;X;Y;Z;Diameter;Status\nP3;1,5;2;3;4;treated: no\nP4;1;5;7;2;\n',
  ],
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
])('a damaged %s gives finite points or a message', async (_, parse, clean) => {
  expect(parse(clean)).not.toEqual([]);
  await fuzz(500, async (random) => {
    const points = await readsOrExplains(() => parse(mutated(Buffer.from(clean), random).toString()));
    for (const { centre } of points ?? []) expect(centre.map(Number.isFinite)).toEqual([true, true, true]);
  });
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
