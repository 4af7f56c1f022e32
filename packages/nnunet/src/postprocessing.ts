import { PythonName, interpretCheckpoint, parseSettings } from '@tomokit/model-file/internal';
import { type LabelMap, TomokitError, connectedComponents, labelMapOn } from '@tomokit/volume';
import { z } from 'zod';
import { mostLabel } from './settings.js';

const knownStep = 'remove_all_but_largest_component_from_segmentation';

/** Reads a `postprocessing.pkl`: for each step, the group of labels whose largest component is kept. */
export function readPostprocessing(bytes: Uint8Array, labelCount: number): number[][] {
  if (bytes[0] !== 0x80) throw new TomokitError('bad-input', "this is not nnU-Net's postprocessing.pkl");
  const label = z
    .int()
    .min(0)
    .max(labelCount - 1, 'the model has no such label');
  const region = z.union([label, z.array(label)]);
  const step = z.strictObject({
    labels_or_regions: z.union([label, z.array(region)]),
    background_label: z.literal(0).optional(),
  });
  const content = interpretCheckpoint(bytes, { bytesOf: () => undefined, tensor: () => undefined });
  const [functions, steps] = parseSettings(
    z.tuple([z.array(z.instanceof(PythonName)), z.array(z.unknown())]),
    content,
    'the postprocessing',
  );
  return functions.map(({ name }, index) => {
    if (name.endsWith(`.${knownStep}`))
      return [parseSettings(step, steps[index], 'the postprocessing').labels_or_regions].flat(2);
    throw new TomokitError('unsupported', `the postprocessing step ${name} is not known`);
  });
}

/** Erases, in place, all of `group` but its largest component. Components of equal size all stay. */
export function keepLargestComponent(labels: LabelMap, group: readonly number[]): void {
  const { data } = labels;
  const isMember = new Uint8Array(mostLabel + 1);
  for (const label of group) isMember[label] = 1;
  const mask = new Uint8Array(data.length);
  for (let i = 0; i < data.length; i++) mask[i] = isMember[data[i]];
  const { ids, components } = connectedComponents(labelMapOn(labels, mask));
  const largest = components.reduce((most, { voxels }) => Math.max(most, voxels), 0);
  for (let i = 0; i < data.length; i++)
    if (mask[i] && components[ids.data[i] - 1].voxels < largest) data[i] = 0;
}

/** Erases, in place, every label but these. */
export function keepLabels({ data }: LabelMap, labels: readonly number[]): void {
  const kept = new Uint16Array(mostLabel + 1);
  for (const label of labels) kept[label] = label;
  for (let i = 0; i < data.length; i++) data[i] = kept[data[i]];
}
