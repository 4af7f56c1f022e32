import { scoreOrgans, summariseAneurysms, summariseOrgans } from '@tomokit/experiments';
import { matchDetections } from '@tomokit/metrics-adam';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { formatCasesCsv, formatSummaryJson, renderReport, summaryTable } from '../src/index.js';

function match(detections, ...xs) {
  const spheres = xs.map((x) => ({ centre: [x, 0, 0], radiusMm: 2 }));
  const points = detections.map(([x, score]) => ({ centre: [x, 0, 0], score }));
  return { ...matchDetections(points, { rule: 'official', aneurysms: spheres }), spheres };
}
const matches = [
  match(
    [
      [50, 0.9],
      [0, 0.8],
    ],
    0,
  ),
  { ...match([], 0), missing: true },
];
const cases = [
  { name: '=1+1', status: 'scored', score: matches[0], findings: [] },
  { name: 'lost', status: 'missing', score: matches[1], findings: [] },
  {
    name: '<b>&',
    status: 'unread',
    findings: [{ severity: 'warning', code: 'unread', message: '<b>why' }],
  },
];
const aneurysms = { task: 'aneurysm', rule: 'official', cases, ...summariseAneurysms(cases) };

const line = (...values) =>
  createLabelMap(Uint8Array.from(values), {
    size: [4, 1, 1],
    affine: scalingAffine([10, 10, 10]),
    space: 'RAS',
  });
const score = scoreOrgans(line(1, 1, 0, 0), line(1, 0, 0, 0), { organs: ['liver', 'spleen'] });
const organs = {
  task: 'organs',
  toleranceMm: 1,
  cases: [{ name: 'a', status: 'scored', score, findings: [] }],
  summary: summariseOrgans([score]),
};

it('leaves unknown cells empty, and keeps a formula as text', () => {
  expect(formatCasesCsv(aneurysms).trim().split('\n')).toEqual([
    'case,status,aneurysms,found,sensitivity,false_positives,notes',
    "'=1+1,scored,1,1,1,1,",
    'lost,missing,1,0,0,,',
    '<b>&,unread,,,,,<b>why',
  ]);
  expect(formatCasesCsv(organs)).toMatch(
    /\na,scored,liver,found,0.666667,0.5,[\d.]+,10,10,2,1,\na,scored,spleen,absent,,,,,,0,0,\n/,
  );
});

it('versions the summary, and puts counts beside the means', () => {
  const summary = JSON.parse(formatSummaryJson(aneurysms));
  expect(summary).toMatchObject({
    formatVersion: 1,
    statuses: { scored: 1, missing: 1, unread: 1 },
    found: 1,
    lesions: 2,
  });
  expect(summary.operatingPoints.map((point) => point.pooledSensitivity)).toEqual([0, 0, 0.5, 0.5, 0.5]);
  expect(JSON.parse(formatSummaryJson(organs)).organs[1].dice).toEqual({ mean: null, count: 0 });
  expect(summaryTable(organs).map((row) => row.slice(0, 3).join())).toEqual([
    'Organ,n,Dice',
    'liver,1,0.667',
    'spleen,0,–',
    'all organs,1,0.667',
  ]);
});

it('writes one page for both tasks, in which text stays text and nothing is loaded', () => {
  const pictures = [{ caption: '"><b>', png: Uint8Array.of(137, 80, 255) }];
  const page = renderReport(
    [
      { evaluation: aneurysms, intro: '<b>', pictures },
      { evaluation: organs, heading: '<b>' },
    ],
    { title: '<b>' },
  );
  expect(page.match(/<section>/g)).toHaveLength(2);
  expect(page).toContain('<td>&#60;b&#62;&#38;</td>');
  expect(page).not.toMatch(/<b>|<script|href|https?:|NaN|undefined/);
  expect(page.match(/src="[^"]*"/g)).toEqual(['src="data:image/png;base64,iVD/"']);
});

it('draws the FROC curve as steps', () => {
  // The plot runs from x = 56 to 504, and from y = 292 up to 14.
  expect(renderReport([{ evaluation: aneurysms }])).toContain('d="M56.0 292.0H504.0V292.0H504.0V153.0"');
});
