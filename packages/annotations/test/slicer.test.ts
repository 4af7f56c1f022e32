import { readFileSync } from 'node:fs';
import { dataPath, describeWithData } from '@tomokit/testing';
import { describe, expect, it } from 'vitest';
import { formatDetectionsMarkups, parsePoints, parseSpheres } from '../src/index.js';

const sphere = { centre: [1.5, 3.5, 5], radiusMm: 2.5, neck: [1.5, 2, 3], dome: [1.5, 5, 7] };
const ras = [sphere.neck, sphere.dome];
const lps = ras.map(([x, y, z]) => [-x, -y, z]);

describe('.fcsv', () => {
  const columns = '# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n';
  const row = (point, end = '') => `1,${point},0,0,0,1,1,1,0,"F, left",,vtkMRMLScalarVolumeNode1${end}\n`;
  const file = (version, system, points, end = '') =>
    `# Markups fiducial file version = ${version}\n# CoordinateSystem = ${system}\n${columns}` +
    points.map((point) => row(point, end)).join('');
  const inFrenchExcel = (text) =>
    `\uFEFF${text
      .replace(/^#[^,\n]*$/gm, '$&,,,')
      .replace(/,(?! )/g, ';')
      .replace(/\.(?=5)/g, ',')
      .replaceAll('\n', '\r\n')}`;

  it.each([
    [
      'Slicer 3',
      `# Fiducial List file a.fcsv\n# color = 0.4,1,1\n# columns = label,x,y,z,sel,vis\na,${ras[0]},1,1\nb,${ras[1]},1,1`,
    ],
    ['Slicer 3, without columns', `# Fiducial List file a.fcsv\na,${ras[0]},1,1\nb,${ras[1]},1,1`],
    ['4.4 in RAS', file('4.4', 0, ras)],
    ['4.8 in LPS', file('4.8', 1, lps)],
    ['4.11 in LPS', file('4.11', 'LPS', lps)],
    ['5.0 in RAS, with two unnamed cells', file('5.0', 'RAS', ras, ',2,0')],
    [
      '5.6, with points never placed',
      file('5.6', 'LPS', lps, ',2,0') + row([0, 0, 0], ',0,0') + row(['', '', ''], ',3,0'),
    ],
    ['without columns', file('5.6', 'LPS', lps, ',2,0').replace(columns, '')],
    ['saved again by French Excel', inFrenchExcel(file('5.6', 'LPS', lps, ',2,0'))],
  ])('%s', (_, text) => {
    expect(parseSpheres(text, { onFinding: ({ message }) => expect.fail(message) })).toEqual([sphere]);
  });

  it('is taken as RAS, with a warning, if it states no system', () => {
    const codes = [];
    const text = file('4.4', 0, ras).replace('# CoordinateSystem = 0\n', '');
    expect(parseSpheres(text, { onFinding: ({ code }) => codes.push(code) })).toEqual([sphere]);
    expect(codes).toEqual(['no-coordinate-system']);
  });

  it.each([
    [file('4.4', 2, ras), 'the coordinate system is "2"'],
    [file('4.11', 'LPS', [lps[0]]), 'is odd'],
    [file('4.11', 'LPS', ['1,5,2,3', '1,5,5,7']), 'line 4: there are more cells'],
  ])('refuses %j', (text, words) => {
    expect(() => parseSpheres(text)).toThrow(words);
  });
});

describe('.mrk.json', () => {
  const markup = (type, points, more = {}) => ({
    type,
    controlPoints: points.map((position) => (Array.isArray(position) ? { position } : position)),
    ...more,
  });
  const read = (...markups) => parseSpheres(`\uFEFF${JSON.stringify({ markups })}`);
  const micrometres = lps.map((point) => point.map((mm) => 1000 * mm));

  it.each([
    ['LPS by default', markup('Line', lps)],
    ['RAS', markup('Fiducial', ras, { coordinateSystem: 'RAS' })],
    ['micrometres', markup('Line', micrometres, { coordinateUnits: 'um' })],
    ['a coded unit', markup('Line', micrometres, { coordinateUnits: ['um', 'UCUM', 'micrometer'] })],
    ...['undefined', 'preview', 'missing'].map((positionStatus) => [
      `a point that is ${positionStatus}`,
      markup('Fiducial', [...lps, { position: '', positionStatus }]),
    ]),
  ])('%s', (_, one) => {
    expect(read(one)).toEqual([sphere]);
  });

  it('refuses a point of a status that Slicer does not write', () => {
    const points = [...lps, { position: [1, 2, 3], positionStatus: 'placed' }];
    expect(() => read(markup('Fiducial', points))).toThrow('point 3: its positionStatus is "placed"');
  });

  it('gives each markup its own system and mark', () => {
    const treated = markup('Line', ras, { coordinateSystem: 'RAS', name: 'ACom treated' });
    expect(read(markup('Line', lps), treated)).toEqual([sphere, { ...sphere, ignored: true }]);
  });

  it.each([
    [[markup('Line', [lps[0]]), markup('Line', [lps[1]])], 'is odd'],
    [[markup('Curve', lps)], 'markup 1 is "Curve"'],
    [[markup('Line', lps, { coordinateSystem: 'IJK' })], 'must be LPS or RAS'],
    [[markup('Line', lps, { coordinateUnits: 'cm' })], 'must be mm or um'],
    [[markup('Line', [lps[0], [1, 2]])], 'markup 1, point 2: its position'],
  ])('refuses %j', (markups, words) => {
    expect(() => read(...markups)).toThrow(words);
  });
});

describe('the detections that are written', () => {
  const detections = [
    { centre: [-6.25, 21.1, 36], sizeMm: 4.5, score: 0.875 },
    { centre: [0, -3, -8], sizeMm: 2, score: 0.5 },
  ];
  const text = formatDetectionsMarkups(detections);

  // Each field's type and allowed values, by Slicer's markups schema 1.0.
  it("keep to the rules of Slicer's schema", () => {
    const [string, number] = [expect.any(String), expect.any(Number)];
    const point = {
      id: string,
      label: string,
      description: string,
      position: [number, number, number],
      positionStatus: expect.stringMatching(/^(undefined|preview|defined)$/),
      locked: expect.any(Boolean),
    };
    expect(JSON.parse(text)).toStrictEqual({
      '@schema': expect.stringMatching(/\/markups-schema-v1\.0\.\d\.json#$/),
      markups: [{ type: 'Fiducial', coordinateSystem: 'LPS', controlPoints: [point, point] }],
    });
  });

  it('lie at their place in LPS, each with an id of its own', () => {
    expect(JSON.parse(text).markups[0].controlPoints).toMatchObject([
      { id: '1', position: [6.25, -21.1, 36], positionStatus: 'defined' },
      { id: '2', position: [0, 3, -8], positionStatus: 'defined' },
    ]);
    expect(parsePoints(text).map(({ position }) => position)).toEqual(detections.map(({ centre }) => centre));
  });
});

describeWithData("Slicer's own files", () => {
  const textOf = (name) => readFileSync(dataPath('markups', name), 'utf8');
  const positions = (name) => parsePoints(textOf(name)).map(({ position }) => position);

  it.each([
    ['slicer3_ACPC_legacy.fcsv', 'slicer_ACPC_line.mrk.json', 2],
    ['slicer3_legacy.fcsv', 'slicer_midsag_points.mrk.json', 56],
  ])('%s in RAS has the points of %s in LPS', (old, recent, count) => {
    expect(positions(old)).toHaveLength(count);
    expect(positions(recent)).toEqual(positions(old));
    expect(parseSpheres(textOf(recent))).toEqual(parseSpheres(textOf(old)));
  });

  it('of version 4 follow their header', () => {
    expect(positions('slicer_L1_v4.4_RAS.fcsv')[1]).toEqual([49.8834, -4.33769, 0]);
    expect(positions('aind_v4.11_LPS.fcsv')[2]).toEqual([-2, -2, 2]);
    expect(() => parseSpheres(textOf('aind_v4.11_LPS.fcsv'))).toThrow('(3) is odd');
  });
});
