// The CTs and label maps of the data folder.
import { resolve } from 'node:path';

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
    // `organs` has each map's values for the liver, the kidneys, the spleen and the pancreas.
    shapes: [
      { path: at('ct/shapes/totalsegmentator_s0328'), organs: [[5], [2, 3], [1], [7]] },
      { path: at('ct/shapes/amos_0013'), organs: [[6], [2, 3], [1], [10]] },
    ],
  };
}
