// What the starter's card says, from the rows of tests.js.
import { sources } from '../publish.js';
import { organs } from './data.js';

/** Less of an organ than this, at the edge of a cut scan, is not expected to be found. */
const leastVisibleMl = 10;

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const ofKind = (rows, ...kinds) => rows.filter(({ kind }) => kinds.includes(kind));
const share = (items, has) => `${items.filter(has).length} of ${items.length}`;

function describeOrgan(rows, organ) {
  const dice = rows.map((row) => row.dice[organ]);
  const error = rows.map(({ ml, referenceMl }) => 100 * Math.abs(ml[organ] / referenceMl[organ] - 1));
  return `Dice ${mean(dice).toFixed(3)} (worst scan ${Math.min(...dice).toFixed(3)}), volume error ${mean(error).toFixed(0)}%`;
}

function describeInvented(volumesMl) {
  const most = Math.max(...volumesMl);
  return `0 ml in ${share(volumesMl, (ml) => ml === 0)}${most > 0 ? `; at most ${most.toFixed(1)} ml` : ''}`;
}

const describeEmpty = (rows) => describeInvented(rows.map(({ ml }) => sum(ml)));

function describeAltered(all, which) {
  const rows = all.filter(({ kind }) => kind !== 'test' && kind !== 'validation');
  const cut = ofKind(rows, 'cut').flatMap(({ ml, referenceMl }) =>
    ml.filter((_, organ) => referenceMl[organ] >= leastVisibleMl),
  );
  const [turned, upright] = [ofKind(rows, 'turned'), rows.filter(({ kind }) => kind !== 'turned')];
  const isRefused = ({ refusal }) => refusal;
  return [
    ['chests and pelvises cut from them', describeEmpty(ofKind(rows, 'elsewhere'))],
    [
      'a kidney or spleen that is painted out',
      describeInvented(ofKind(rows, 'removed').map(({ inventedMl }) => inventedMl)),
    ],
    [`organs with ${leastVisibleMl} ml or more left in a cut scan`, `${share(cut, (ml) => ml > 0)} found`],
    ['wrong headers', `${share(turned, isRefused)} refused, and ${share(upright, isRefused)} right ones`],
  ].map(([test, result]) => ({ test: `${which}: ${test}`, result }));
}

export function describeStarter({ heldOut, starter }) {
  const modelLabelled = 'model-labelled for self-training';
  const leaveOneOut = 'Leave-one-out on three CTs';
  return {
    description:
      'Labels the liver, kidneys, spleen and pancreas in CT, with or without contrast. An implicit U-Net that has ' +
      'learnt from eight abdominal CTs of seven patients, and from limbs and a chest with none of these organs. ' +
      'It has seen every labelled CT, so leave-one-out is of narrower networks that learnt in a like way, for far ' +
      "fewer steps, from all but one. Two of the three references are probably another model's labels. The rules " +
      'for absent organs and wrong headers were chosen on the three labelled CTs and the validation CTs, so those ' +
      'figures are optimistic. It has not been scored on a full-range contrast CT. The pancreas is unreliable.',
    data: [
      {
        ...sources.totalSegmentator,
        use: `Two labelled CTs; one CT ${modelLabelled}; one patient's organ shapes`,
      },
      { ...sources.exampleCt, use: "One unenhanced CT, with that model's labels" },
      { ...sources.hcc, use: `Two CTs, ${modelLabelled}` },
      { ...sources.kits, use: `Two CTs of one patient, ${modelLabelled}` },
      { ...sources.amos, use: "One patient's organ shapes" },
      { ...sources.sarcoma, use: 'Cropped CTs of limbs, model-labelled as having none of the organs' },
      { ...sources.lung, use: 'One chest CT, model-labelled as having none of the organs' },
    ],
    results: [
      ...organs.map((name, organ) => ({
        test: `${leaveOneOut}: ${name}`,
        result: describeOrgan(ofKind(heldOut, 'whole'), organ),
      })),
      ...describeAltered(heldOut, leaveOneOut),
      { test: 'This model, on test CTs of other regions', result: describeEmpty(ofKind(starter, 'test')) },
      {
        test: 'This model, on validation CTs of other regions',
        result: describeEmpty(ofKind(starter, 'validation')),
      },
      ...describeAltered(starter, 'This model, on CTs that it has learnt from'),
    ],
  };
}
