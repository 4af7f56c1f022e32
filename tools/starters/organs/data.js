// The CTs and label maps of the data folder.
import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';

export const organs = ['liver', 'kidneys', 'spleen', 'pancreas'];
export const labelNames = { 1: 'liver', 2: 'kidneys', 3: 'spleen', 4: 'pancreas', 255: 'ignore' };

/** Sarcoma patients whose scans come near the abdomen, and those who have a finer scan in ct/elsewhere. */
const [nearAbdomen, alsoElsewhere] = [
  [5, 7, 18],
  [8, 13, 44, 49],
];

function listSarcomas(folder) {
  return readdirSync(folder)
    .sort()
    .map((file) => ({
      name: file.slice(0, 7),
      number: Number(file.slice(4, 7)),
      source: resolve(folder, file),
    }))
    .filter(({ number }) => ![...nearAbdomen, ...alsoElsewhere].includes(number))
    .map((entry) => ({ ...entry, split: ['test', 'validation', 'train', 'train'][entry.number % 4] }));
}

export function listData(folder) {
  const at = (path) => resolve(folder, `${path}.nii.gz`);
  const labelled = ['s0011', 's0327'].map((name) => ({
    name,
    image: at(`ct/labelled/${name}_ct`),
    label: at(`ct/labelled/${name}_label`),
  }));
  return {
    labelled: [
      { name: 'example', image: at('golden/sconet/ct'), label: at('golden/sconet/labels') },
      ...labelled,
    ],
    unlabelled: ['HCC_006', 'HCC_048', 'KiTS-00000_late', 'KiTS-00000_noncontrast', 's0174'].map((name) => ({
      name,
      image: at(`ct/unlabelled/${name}_ct`),
    })),
    // `values` has each map's for the liver, the kidneys, the spleen and the pancreas.
    shapes: [
      { path: at('ct/shapes/totalsegmentator_s0328'), values: [[5], [2, 3], [1], [7]] },
      { path: at('ct/shapes/amos_0013'), values: [[6], [2, 3], [1], [10]] },
    ],
    // The rest have none of the organs.
    chest: at('ct/elsewhere/chest_Lung_Dx-A0001'),
    sarcomas: listSarcomas(resolve(folder, 'tasks/Sarcoma_PET_CT_MR/imagesTr')),
    elsewhere: [
      ...['hip_STS_044', 'lower-leg_STS_049', 'shoulder_STS_008', 'thigh-knee_STS_013'].map((name) => ({
        name,
        image: at(`ct/elsewhere/${name}`),
      })),
      ...['ge-ct-tilt-uneven', 'philips-ct-phantom'].map((name) => ({
        name,
        image: resolve(folder, 'formats/dicom', name, 'dicom'),
      })),
    ],
  };
}
