import { scoreOrgans, summariseAneurysms, summariseOrgans } from '@tomokit/experiments';
import { matchDetections } from '@tomokit/metrics-adam';
import { createLabelMap, createRandom, scalingAffine } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { distanceAxis, numberAxis } from '../src/figures/plot.js';
import {
  formatCasesCsv,
  formatSummaryJson,
  formatTableCsv,
  measure,
  parseTrainingLog,
  renderMethods,
  renderReport,
  renderReportFiles,
} from '../src/index.js';
import { summaryTable } from '../src/internal.js';

function match(detections, ...xs) {
  const spheres = xs.map((x) => ({ centre: [x, 0, 0], radiusMm: 2 }));
  const points = detections.map(([x, score]) => ({ centre: [x, 0, 0], score }));
  return { ...matchDetections({ rule: 'official', aneurysms: spheres }, points), spheres };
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
    /\na,scored,liver,found,0.666667,0.5,[\d.]+,10,10,2,1,3.333333,\na,scored,spleen,absent,,,,,,0,0,,\n/,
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
  expect(page).toContain('>&#60;b&#62;&#38;</td>');
  expect(page).not.toMatch(/<b>|<script|href|https?:|NaN|undefined/);
  expect(page.match(/src="[^"]*"/g)).toEqual(['src="data:image/png;base64,iVD/"']);
});

it('draws the FROC curve as steps, in the page and in a file of its own', () => {
  const files = renderReportFiles([{ evaluation: aneurysms }]);
  // 0 to 1 runs from x = 60 to 428, and from y = 256 up to 18.
  for (const name of ['report.html', 'figures/froc.svg'])
    expect(files[name]).toContain('d="M60 256H428V256H428V137"');
  expect(files['figures/froc.svg']).toMatch(/^<\?xml .*\n<svg xmlns="http:\/\/www.w3.org\/2000\/svg"/);
});

it('gives a spreadsheet whole numbers in their own columns, and no formula', () => {
  const rows = [
    ['Method', 'Bias, ml (95% interval)', 'Method'],
    ['=a', measure(-1 / 8, 1, { interval: [-2, NaN] }), 3],
  ];
  expect(formatTableCsv({ rows })).toBe(
    "method,bias_ml,bias_ml_low,bias_ml_high,method_\n'=a,-0.125,-2,,3\n",
  );
});

it('shows several methods on one page, whatever they and their tables are called', () => {
  const table = { name: '../x', title: '<b>', rows: [['<b>'], ['<b>']] };
  const records = parseTrainingLog(
    '{"step":1,"loss":2,"dice":null,"organDice":{"<b>":0.5}}\r\n\r\n{"step":2,"lo',
  );
  const files = renderMethods({
    title: '<b>',
    tables: [table, table],
    methods: ['<b>', '\u0001'].flatMap((name) =>
      [aneurysms, organs].map((evaluation) => ({ name, evaluation })),
    ),
    training: [{ name: '<b>', records }],
  });
  const figures = ['froc', 'by-size', 'dice', 'hd95-mm', 'training-loss', 'training-dice-by-organ'];
  expect(Object.keys(files)).toEqual([
    'report.html',
    'tables/x.csv',
    'tables/x-2.csv',
    ...figures.map((name) => `figures/${name}.svg`),
  ]);
  expect(files['figures/froc.svg'].match(/area 0\.375/g)).toHaveLength(2);
  expect(files['report.html']).not.toMatch(/<b>|NaN|undefined|Infinity|[^\P{Cc}\n]/u);
  expect(() => parseTrainingLog('step,loss\n1,2\n')).toThrow('line 1');
});

it('fits an axis round any values', () => {
  const random = createRandom(1);
  for (let trial = 0; trial < 200; trial++) {
    const values = Array.from({ length: 1 + (trial % 3) }, () => (random() - 0.3) * 10 ** ((trial % 7) - 2));
    const sizes = values.map(Math.abs);
    for (const [{ ends, ticks }, held] of [
      [numberAxis('', values), values],
      [distanceAxis('', sizes), sizes],
    ]) {
      expect(held.every((value) => value >= ends[0] && value <= ends[1])).toBe(true);
      expect(new Set(ticks.map(({ label }) => label)).size).toBe(ticks.length);
      expect(ticks.length).toBeLessThan(12);
    }
  }
});
