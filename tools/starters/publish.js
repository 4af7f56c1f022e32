// The last step of each retraining script: completes a trained model's card and puts it in @tomokit/models.
import { decodeModel, encodeModel } from '@tomokit/model-file';
import { starters } from '@tomokit/models';
import { modelPath } from '@tomokit/models/node';
import { readBytes } from '@tomokit/volume-io/node/internal';
import { writeFileAtomically } from '@tomokit/volume/node/internal';

/** For a card's `data`, as `{ ...sources.intra, use: '…' }`. packages/models/NOTICE must list each one used. */
export const sources = {
  intra: {
    name: 'IntrA',
    credit: 'X. Yang, D. Xia, T. Kin, T. Igarashi, CVPR 2020; github.com/intra3d2019/IntrA',
    terms: 'Open access with a request for citation; no formal licence is stated',
  },
  head: {
    name: 'Clinical TOF-MRA of one head',
    credit: 'github.com/ubermuda/mri-data',
    terms: 'CC BY-SA 4.0',
  },
  vtrails: {
    name: 'VTrails carotid siphons',
    credit: 'S. Moriconi; github.com/VTrails/VTrailsToolkit',
    terms: 'BSD-3-Clause',
  },
  totalSegmentator: {
    name: 'TotalSegmentator data set',
    credit: 'Wasserthal et al., doi:10.5281/zenodo.10047292',
    terms: 'CC BY 4.0',
  },
  exampleCt: {
    name: "TotalSegmentator's example CT",
    credit: 'Wasserthal et al., doi:10.1148/ryai.230024; github.com/wasserth/TotalSegmentator',
    terms: 'Apache-2.0',
  },
  hcc: { name: 'HCC-TACE-Seg', credit: 'Moawad et al., doi:10.7937/TCIA.5FNA-0924', terms: 'CC BY 4.0' },
  kits: { name: 'C4KC-KiTS', credit: 'Heller et al., doi:10.7937/TCIA.2019.IX49E8NX', terms: 'CC BY 3.0' },
  sarcoma: {
    name: 'Soft-tissue-Sarcoma',
    credit: 'Vallières et al., doi:10.7937/K9/TCIA.2015.7GO2GSKS; cropped by A. Zwanenburg (IBSI)',
    terms: 'CC BY 3.0',
  },
  lung: { name: 'Lung-PET-CT-Dx', credit: 'Li et al., doi:10.7937/TCIA.2020.NNC2-0461', terms: 'CC BY 4.0' },
  amos: { name: 'AMOS 2022', credit: 'Ji et al., doi:10.5281/zenodo.7155725', terms: 'CC BY 4.0' },
};

/**
 * Writes the model in `file` as the starter `name`, and gives its path. The fields go on its card: `data` lists `{ name, use, credit, terms }`
 * and `results` lists `{ test, result }`, all text. `threshold` replaces the model's own.
 */
export async function publishStarter(name, file, { threshold, ...fields }) {
  const path = modelPath(name);
  const { metadata, weights } = decodeModel(await readBytes(file));
  if (metadata.task !== starters[name].task)
    throw new Error(`${file} is not a model for ${starters[name].task}`);
  const card = {
    ...metadata.card,
    name,
    basedOn: undefined,
    intendedUse: 'For research only. Not validated on patients, and not a medical device.',
    licence: 'CC BY-SA 4.0',
    ...fields,
  };
  const published = { ...metadata, threshold: threshold ?? metadata.threshold, card };
  await writeFileAtomically(path, encodeModel({ metadata: published, weights }));
  return path;
}
