import { readFileSync } from 'node:fs';
import { dataPath, describeWithData } from '@tomokit/testing';
import { applyAffine, createGrid, distanceBetween, labelMapOn, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { drawSpheres, formatPointPairs, parseSpheres, spheresFromMask } from '../src/index.js';

const sphere = { centre: [1, 3.5, 5], radiusMm: 2.5, neck: [1, 2, 3], dome: [1, 5, 7] };

describe('parseSpheres', () => {
  it.each([
    'x,y,z\n1,2,3\n1,5,7',
    'id,Z (mm),Y (mm),X (mm)\na,3,2,1\nb,7,5,1',
    'neck_x,neck_y,neck_z,dome_x,dome_y,dome_z\n1,2,3,1,5,7',
    '# CoordinateSystem = LPS\nx,y,z\n-1,-2,3\n-1,-5,7',
    'x,y,z,space\n-1,-2,3,lps\n-1,-5,7,lps',
    'label,l,p,s,defined\na,-1,-2,3,1\nb,-1,-5,7,1\nc,0,0,0,0',
    'point,aneurysm,age,x,y,z\n1,1,60,1,2,3\n2,1,60,1,5,7',
    'x,y,z,status,ignore\n1,2,3,coiled,no\n1,5,7,coiled,no',
    '# Markups fiducial file version = 5.6\n# CoordinateSystem = RAS\np,1,2,3,0,0,0,1,1,1,1,0,,\r,2,0\nq,1,5,7,0,0,0,1,1,1,1,1,,\r,2,0\n',
    'label,r,a,s\na,1,2,3\nb,1,5,7',
    'x,y,z,label,diameter\n1,5,7,Dome,5\n1,2,3,Neck,5',
    '[{"center": [1, 3.5, 5], "radius": 2.5, "P1": [1, 2, 3], "P2": [1, 5, 7]}]',
  ])('takes a pair as a diameter: %j', (text) => {
    expect(parseSpheres(text)).toEqual([sphere]);
  });

  it.each(['x,y,z,radius\n1,3.5,5,2.5', 'Centre X;Centre Y;Centre Z;Diameter (mm)\n1;3,5;5;5'])(
    'takes a row with a size as a centre: %j',
    (text) => {
      expect(parseSpheres(text)).toEqual([{ centre: [1, 3.5, 5], radiusMm: 2.5 }]);
    },
  );

  it.each([
    ['label', 'F-1_treated', true],
    ['status', 'Uncertain', true],
    ['ignore', 'VRAI', true],
    ['treated', 'no', undefined],
    ['status', 'untreated', undefined],
    ['desc', 'not treated', undefined],
    ['desc', 'to be treated', undefined],
    ['status', 'treated: no', undefined],
    ['status', 'Treated = FALSE', undefined],
    ['status', 'treated=0', undefined],
    ['status', 'treated? (no)', undefined],
    ['status', 'not previously treated', undefined],
    ['status', "hasn't been treated", undefined],
    ['status', 'no longer uncertain', undefined],
    ['status', 'treated conservatively', undefined],
    ['status', 'treated? yes', true],
    ['status', 'treated: no; uncertain', true],
    ['comment', '"treated, no recurrence"', true],
    ['label', 'treated-0', true],
    ['label', 'aneurysm no 2 treated', true],
    ['Treated (Y/N)', 'Y', true],
    ['is_treated', '1', true],
    ['untreated', 'no', true],
    ['untreated', 'yes', undefined],
    ['treatment', 'none', undefined],
    ['excluded', 'x', true],
  ])('reads the mark %s: %s', (column, cell, ignored) => {
    const spheres = parseSpheres(`x,y,z,${column}\n1,2,3,\n1,5,7,${cell}`);
    expect(spheres).toEqual([{ ...sphere, ignored }]);
    expect(parseSpheres(formatPointPairs(spheres))).toEqual(spheres);
  });

  it('reads back what was written, to the last digit', () => {
    const pair = { neck: [-1 / 3, 1e-9, 2], dome: [Math.PI, 0, -70] };
    expect(parseSpheres(formatPointPairs([sphere, pair]))).toMatchObject([sphere, pair]);
    expect(parseSpheres(formatPointPairs([]))).toEqual([]);
  });

  it("never mixes the rows of a cohort's cases", () => {
    const text = 'Subject,x,y,z\nA,1,2,3\nB,0,0,0\nA,1,5,7\nB,1,1,1';
    expect(parseSpheres(text, { caseName: 'A' })).toEqual([sphere]);
    expect(() => parseSpheres(text)).toThrow('names several cases');
    expect(() => parseSpheres(text, { caseName: 'C' })).toThrow('none of them is C');
    expect(() => parseSpheres(`${text}\n,1,2,3`, { caseName: 'A' })).toThrow('line 6: subject is empty');
  });

  it.each([
    ['subject\nP3\nP3', 'P4', 0],
    ['subject\nP3\nP3', 'P31', 0],
    ['subject\nP3\nP3', 'p3_followup', 2],
    ['case,patient\nP3-2021,P3', 'P3-2023', 0],
    ['Patient ID\nP3\nP4\nP3', 'P4', 1],
    ['case\n7\n8', '007', 1],
    ['case\nP1\nP01\nP01', 'P01', 2],
    ['filename\nscans/a.nii.gz\nscans/b.nii.gz', 'b', 1],
    ['id\nP3\nP4', 'P4', 1],
    ['subject\nP3\nP4', 'P3_followup', 0],
    ['subject,session\nsub-01,ses-a\nsub-01,ses-b\nsub-02,ses-b', 'sub-01_ses-b', 1],
    ['subject,visit\nP3,2021\nP3,2023', 'P3', 0],
  ])('of the rows %j, %s owns %d', (owners, caseName, count) => {
    const text = owners.replace(/$/gm, (_, at) =>
      at === owners.indexOf('\n') ? ',x,y,z,radius' : ',1,2,3,4',
    );
    if (count > 0) expect(parseSpheres(text, { caseName })).toHaveLength(count);
    else expect(() => parseSpheres(text, { caseName })).toThrow(/another case|none of them/);
  });

  it('takes a table that names only the patient of the case', () => {
    const options = { caseName: 'case-1f3a', otherNames: ['P3'] };
    expect(parseSpheres('patient,x,y,z\nP3,1,2,3\nP3,1,5,7', options)).toEqual([sphere]);
  });

  it.each([
    ['x,y,z\n1,2,3\n1,5,7\n0,0,0', 'the number of points (3) is odd'],
    ['x,y,z\n1,2,3\n1,5,7\n0,0,0\n0,0,0', 'line 4: the neck and the dome are the same point'],
    ['x_mm,y_mm,z_mm,approx_size_mm,score\n1,2,3,4,1\n1,5,7,4,1', 'they are detections'],
    ['Exported in LPS\nx,y,z\n1,2,3\n1,5,7', 'mentions LPS, but states no system'],
    ['x,y,z,space\n1,2,3,lps\n1,5,7,ras', 'both RAS and LPS'],
    [
      'x,y,z,label\n1,2,3,neck-1\n1,5,7,neck-2\n0,0,0,dome-1\n0,0,1,dome-2',
      'line 2: this point and the next',
    ],
    ['x,y,z,size\n1,2,3,6.3\n1,5,7,4.8', 'the column size holds numbers'],
    ['x,y,z,size\n1,2,3,5 mm\n1,5,7,5 mm', 'the column size holds numbers'],
    ['x,y,z,Durchmesser\n1,2,3,6.3', 'the column durchmesser holds numbers'],
    ['x,y,z,diameter (cm)\n1,2,3,0.6\n1,5,7,0.4', 'the column diameter_cm'],
    ['aneurysm,x,y,z\n1,1,2,3\n2,1,5,7', 'the column aneurysm'],
    ['x,y,z,radius,unit\n1,2,3,4,voxel', 'line 2: the unit is "voxel"'],
    ['x,y,z,radius,status\n1,2,3,4,coiled', 'line 2: status is "coiled"'],
    ['x,y,z,radius,status\n1,2,3,4,not sure if treated', 'line 2: its note leaves open'],
    ['x,y,z,radius,note\n1,2,3,4,next to the treated one', 'line 2: its note leaves open'],
    ['x,y,z,radius\n1,2,3,0', 'line 2: radius is 0'],
    ['x,y,z,treated\n1,2,3,perhaps\n1,5,7,', 'line 2: treated is "perhaps"'],
  ])('refuses %j', (text, words) => {
    expect(() => parseSpheres(text)).toThrow(words);
  });
});

describe('masks', () => {
  const affine = [0.3, 0.1, 0.2, -6, -0.1, 0.4, 0, -4, 0, 0.1, -0.7, 4, 0, 0, 0, 1];
  const sheared = createGrid({ size: [30, 28, 16], affine, space: 'RAS' });
  const plain = createGrid({ size: [7, 7, 7], affine: scalingAffine([0.1, 0.1, 0.1]), space: 'RAS' });

  it('hold the 123 lattice points within 3 of a point, those on the surface too', () => {
    const { data } = drawSpheres([{ centre: [0.3, 0.3, 0.3], radiusMm: 0.3 }], plain);
    expect(data.reduce((sum, value) => sum + value)).toBe(123);
  });

  it('are drawn by world distance on a sheared grid, also past its edge', () => {
    const mm = (low, high) =>
      fc.integer({ min: 100 * low, max: 100 * high }).map((n) => n / 100 + Math.PI / 1e4);
    const spheres = fc.array(
      fc.record({ centre: fc.tuple(mm(-9, 9), mm(-9, 9), mm(-9, 9)), radiusMm: mm(0, 6) }),
      { maxLength: 3 },
    );
    fc.assert(
      fc.property(spheres, (spheres) => {
        const { data } = drawSpheres(spheres, sheared);
        return data.every((value, i) => {
          const position = applyAffine(sheared.affine, [
            i % 30,
            Math.floor(i / 30) % 28,
            Math.floor(i / 840),
          ]);
          return (
            value ===
            Number(spheres.some(({ centre, radiusMm }) => distanceBetween(position, centre) <= radiusMm))
          );
        });
      }),
      { seed: 1, numRuns: 20 },
    );
  });

  it('give back the spheres that were drawn', () => {
    const drawn = [
      { centre: [-1, -1, 1.5], radiusMm: 2 },
      { centre: [3, 2, -2], radiusMm: 1.5 },
    ];
    const found = spheresFromMask(drawSpheres(drawn, sheared));
    expect(found).toHaveLength(2);
    found.forEach(({ centre, radiusMm }, i) => {
      expect(distanceBetween(centre, drawn[i].centre)).toBeLessThan(0.05);
      expect(radiusMm).toBeCloseTo(drawn[i].radiusMm, 1);
    });
  });

  it('give a rod half its length, and one voxel the ball of its volume', () => {
    const data = new Uint8Array(343).fill(1, 0, 7).fill(255, 342);
    const [rod, dot] = spheresFromMask(labelMapOn(plain, data));
    expect(rod.radiusMm).toBeCloseTo(0.3, 9);
    expect((4 / 3) * Math.PI * dot.radiusMm ** 3).toBeCloseTo(0.001, 9);
  });
});

describeWithData('real annotations', () => {
  const textOf = (...path: string[]) => readFileSync(dataPath(...path), 'utf8');

  it.each([
    ['013_ses-20101220', 1],
    ['026_ses-20101106', 2],
    ['062_ses-20100601', 2],
  ])('sub-%s', (name, count) => {
    const text = textOf('markups', `sub-${name}_F.csv`);
    const points = text
      .trim()
      .split('\n')
      .slice(1)
      .map((row) => row.split(',').slice(1, 4).map(Number));
    const spheres = parseSpheres(text);
    expect(spheres).toHaveLength(count);
    expect(spheres.flatMap(({ neck, dome }) => [neck, dome])).toEqual(points);
  });

  it("a cohort's table gives each subject its own", () => {
    expect(parseSpheres(textOf('arteries/aneurysms.csv'), { caseName: 'AN119' })).toHaveLength(2);
  });
});
