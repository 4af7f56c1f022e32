import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatPointPairs } from '@tomokit/annotations';
import { encodeModel } from '@tomokit/model-file';
import { initOrganModel } from '@tomokit/organ-segmentation';
import { createAbdomenPhantom, createHeadPhantom } from '@tomokit/phantoms';
import { dataPath, dicomSlices, saveDicom } from '@tomokit/testing';
import { createRandom } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';

const splits = { a: 'train', b: 'train', c: 'test', d: 'train', e: 'train' };
const healthy = 'd';

/** The volume's axes are RAS, and DICOM's are LPS. */
function dicomOf({ size: [columns, rows, planes], affine, data }, fields) {
  const heights = Array.from({ length: planes }, (_, i) => affine[11] + i * affine[10]);
  return dicomSlices(heights, (z, i) => ({
    ...fields,
    columns,
    rows,
    spacing: [affine[5], affine[0]],
    orientation: [-1, 0, 0, 0, -1, 0],
    position: [-affine[3], -affine[7], z],
    pixels: data.subarray(i * columns * rows, (i + 1) * columns * rows),
  }));
}

/** Fills a folder with small phantoms, under the names that the manual's commands use. */
export async function writeManualData(folder: string) {
  const at = (path) => join(folder, path);
  function write(path, content) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  }
  const copy = (from, to) => write(to, readFileSync(at(from)));
  const heads = ['case,image,annotation,split'];
  const cts = ['case,image,label,split,scanner'];

  for (const [i, [name, split]] of Object.entries(splits).entries()) {
    const { scan, aneurysms } = createHeadPhantom(createRandom(i), {
      fieldOfViewMm: [96, 100, 48],
      spacingMm: [1.2, 1.2, 1.2],
      aneurysms: name === healthy ? 0 : 1,
    });
    await writeVolume(at(`heads/scans/${name}.nii.gz`), scan);
    if (name !== healthy) write(`heads/points/${name}.csv`, formatPointPairs(aneurysms));
    heads.push(`${name},scans/${name}.nii.gz,${name === healthy ? 'none' : `points/${name}.csv`},${split}`);

    copy(`heads/scans/${name}.nii.gz`, `adam/1000${i}/orig/TOF.nii.gz`);
    const voxelOf = ({ neck, dome }) =>
      neck.map((mm, axis) => Math.round(((mm + dome[axis]) / 2 - scan.affine[4 * axis + 3]) / 1.2));
    write(`adam/1000${i}/location.txt`, aneurysms.map((one) => [...voxelOf(one), 3].join(', ')).join('\n'));
    if (i > 2) continue;

    const fields = { modality: 'MR', description: 'TOF', study: `2.25.${i + 1}`, id: `MRN00${i}` };
    saveDicom(at(`cohort/dicom/${name}`), dicomOf(scan, fields));

    const body = createAbdomenPhantom(createRandom(i), {
      fieldOfViewMm: [190, 150, 130],
      spacingMm: [5, 5, 5],
    });
    await writeVolume(at(`cts/images/${name}.nii.gz`), body.scan);
    await writeVolume(at(`cts/labels/${name}.nii.gz`), body.labels);
    if (i === 0) saveDicom(at('dicom-ct'), dicomOf(body.scan, {}));
    cts.push(`${name},images/${name}.nii.gz,labels/${name}.nii.gz,${split},${i % 2 ? 'old' : 'new'}`);
    copy(`cts/images/${name}.nii.gz`, `abdomen/volumes/Case_0000${i}_0000.nii.gz`);
    for (const to of [`abdomen/segmentations/Case_0000${i}`, `swin/Case_0000${i}`, `nnunet-masks/${name}`])
      copy(`cts/labels/${name}.nii.gz`, `${to}.nii.gz`);
    write(`abdomen/${['train', 'val', 'test'][i]}.lst`, `Case_0000${i}\n`);
  }
  write('heads/manifest.csv', heads.join('\n'));
  write('cts/manifest.csv', cts.join('\n'));
  copy('heads/scans/a.nii.gz', 'tof.nii.gz');
  copy('cts/images/a.nii.gz', 'ct.nii.gz');
  cpSync(at('cohort/dicom/a'), at('dicom-folder'), { recursive: true });
  write('organs.safetensors', encodeModel(initOrganModel({ preset: 'tiny' })));
  const checkpoint = dataPath('golden/sconet/model_best.pt');
  if (existsSync(checkpoint)) cpSync(checkpoint, at('model_best.pt'));
}

/** Stands in for the reader, who annotates the cases of an indexed manifest and holds one out. */
export function annotate(manifest: string) {
  const [header, ...rows] = readFileSync(manifest, 'utf8').trim().split(/\r?\n/);
  const key = readFileSync(manifest.replace('.csv', '-PRIVATE-key.csv'), 'utf8');
  const annotated = rows.map((row) => {
    const [, name] = new RegExp(`${row.split(',')[0]}.*dicom/(\\w)`).exec(key);
    return `${row},../heads/points/${name}.csv,${splits[name]}`;
  });
  writeFileSync(manifest, [`${header},annotation,split`, ...annotated].join('\n'));
}
