// What the starter's card says.
import { sources } from '../publish.js';
import { intervalsOf, totalOf } from './score.js';

const describeFound = ({ found, lesions }) =>
  `${found} of ${lesions} found (${(found / lesions).toFixed(2)})`;
const describeInterval = (ends) => ends.map((end) => end.toFixed(2)).join(' to ');
const describeGrafts = (total) =>
  `${describeFound(total)}; under 2 mm, ${total.smallestFound} of ${total.smallest}`;

function describeRates(total, intervals) {
  const rate = (total.falsePositives / total.scans).toFixed(2);
  return `${describeFound(total)}, with ${rate} false positives a case. The 95% intervals are ${intervals.map(describeInterval).join(' and ')}`;
}

/** `tests` are the rows of `scoreSets`. */
export function describeStarter({ trees: { train, validation, test }, tests, threshold, isContinued }) {
  const total = (group, set) => totalOf(tests, threshold, group, set);
  return {
    description:
      'Finds intracranial aneurysms in time-of-flight MR angiograms. It has learnt from real artery shapes that ' +
      'were rendered as angiograms, and from synthetic aneurysms of 1.5 to 20 mm grafted onto those and onto real ' +
      'vessels. It has never seen, nor been tested on, an aneurysm that a scanner imaged.' +
      (isContinued
        ? ' Its training went on from the previous starter, which had the same training and test patients.'
        : ''),
    data: [
      {
        ...sources.intra,
        use: `Artery trees with their aneurysms: ${train.length} patients to train, ${validation.length} to choose the threshold and ${test.length} to test`,
      },
      { ...sources.head, use: 'The left half to train, as tissue and with grafts; the right half to test' },
      { ...sources.vtrails, use: 'One to train, with grafts; one to test' },
    ],
    results: [
      {
        test: `Real aneurysm shapes of ${test.length} held-out patients, each rendered three times by a renderer that training has not seen. The rule for the threshold was changed after a first test on these, so the figures are optimistic`,
        result: describeRates(total('trees'), intervalsOf(tests, threshold, 'trees')),
      },
      {
        test: "Those trees with synthetic stumps and funnels of training's kinds added, by that renderer",
        result: describeRates(total('look-alikes'), intervalsOf(tests, threshold, 'look-alikes')),
      },
      {
        test: 'Synthetic grafts of 1.5 to 3 mm on those trees, by that renderer',
        result: describeGrafts(total('grafts', 'inflow')),
      },
      {
        test: "Such grafts by one of training's renderers",
        result: describeGrafts(total('grafts', 'band-limited')),
      },
      {
        test: 'Real and healthy: the unseen half of the head and an unseen carotid siphon, also thresholded, denoised, interpolated and sharpened',
        result: `Detections: ${total('real').falsePositives} in ${total('real').scans} scans, and at most ${total('real').mostInAScan} in one`,
      },
    ],
  };
}
