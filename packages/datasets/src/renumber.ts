import { type LabelMap, TomokitError, labelMapOn } from '@tomokit/volume';
import { someOf } from './findings.js';
import { type LabelNames, namingOption } from './label-names.js';

const mostStrays = 300;

interface Numbering {
  /** What the numbers mean, or the one name of a mask's only non-zero value. */
  readonly names?: LabelNames | string;
  /** The option that would name them. None applies to a Slicer segmentation. */
  readonly flag?: string;
}

function undeclared(strays: number[], { names = {}, flag }: Numbering): string {
  const numbers = someOf(strays.sort((a, b) => a - b));
  if (strays.length >= mostStrays)
    return `it holds ${mostStrays} or more values, so it is a scan and no label map`;
  if (typeof names === 'string') {
    return `a mask of one organ holds one label, but this one holds ${numbers}. If it is a label map, call it labels.nii.gz and keep it alone in its folder`;
  }
  const subject = strays.length === 1 ? `label ${numbers} has` : `labels ${numbers} have`;
  const fault = Object.keys(names).length > 0 ? `${subject} no name` : 'nothing says what its numbers mean';
  return flag
    ? `${fault}: add ${namingOption(flag, strays, names)}, where NAME is the structure, background or ignore`
    : `${fault}, as no segment has that value: export the segmentation from 3D Slicer again`;
}

/** Maps each label value to `numberOf` its name. Labels without a name are an error that lists them. */
export function renumber(
  map: LabelMap,
  numbering: Numbering,
  numberOf: (name: string, label: number) => number,
): LabelMap<Uint8Array> {
  const { data } = map;
  const { names = {} } = numbering;
  const result = new Uint8Array(data.length);
  const numbers = new Map<number, number>();
  const strays: number[] = [];
  for (let i = 0, label = 0, number = 0; i < data.length && strays.length < mostStrays; i++) {
    if (data[i] === 0) continue;
    if (data[i] !== label) {
      label = data[i];
      if (!numbers.has(label)) {
        const name = typeof names === 'string' ? names : (names[label] as string | undefined);
        if (name === undefined || typeof names === 'string') strays.push(label);
        numbers.set(label, name === undefined ? 0 : numberOf(name, label));
      }
      number = numbers.get(label)!;
    }
    result[i] = number;
  }
  if (strays.length > (typeof names === 'string' ? 1 : 0))
    throw new TomokitError('bad-input', undeclared(strays, numbering));
  return labelMapOn(map, result);
}
