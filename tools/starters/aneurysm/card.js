// What the starter's card says.
import { readFileSync } from 'node:fs';
import { sources } from '../publish.js';

const describeFound = ({ found, lesions }) =>
  `${found} of ${lesions} found (${(found / lesions).toFixed(2)})`;
const describeRates = (rates) =>
  `${describeFound(rates)}, with ${rates.falsePositivesPerCase.toFixed(2)} false positives a case`;

/** `summaries` has the path of each test's summary.json. */
export function describeStarter({ train, validation, test }, summaries) {
  const [trees, grafts, real] = [summaries.trees, summaries.grafts, summaries.real].map((path) =>
    JSON.parse(readFileSync(path, 'utf8')),
  );
  return {
    description:
      'Finds intracranial aneurysms in time-of-flight MR angiograms. It has learnt from real artery shapes that ' +
      'were rendered as angiograms, and from synthetic aneurysms of 1.5 to 20 mm grafted onto those and onto real ' +
      'vessels. It has never seen, nor been tested on, an aneurysm that a scanner imaged.',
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
        test: `Real aneurysm shapes of ${test.length} unseen patients, each rendered twice by a second renderer (the rule for the threshold was tightened after a first test on these)`,
        result: describeRates(trees),
      },
      { test: 'Synthetic grafts of 1.5 to 3 mm on those trees', result: describeFound(grafts.bySize[0]) },
      {
        test: 'Real and healthy: the unseen half of the head, and an unseen carotid siphon',
        result: `Detections: ${real.falsePositives}`,
      },
    ],
  };
}
