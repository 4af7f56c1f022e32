// Model folders as nnU-Net writes them, with seeded random weights.
import { join } from 'node:path';
import { type NnUNetConfig, describeNnUNet } from '@tomokit/networks';
import { createRandom } from '@tomokit/volume';
import { writeFileAtomically } from '@tomokit/volume/node/internal';
import { zipSync } from 'fflate';

/** A plain encoder with two 3³ convolutions a stage, in nnU-Net's axis order. */
export interface NnunetShape {
  readonly features: readonly number[];
  readonly patch: readonly number[];
  readonly spacingMm: readonly number[];
  readonly structures: readonly string[];
  readonly trainer: string;
  readonly folds: number;
  readonly epochs: number;
}

const bytesOf = (array: ArrayBufferView): string => Buffer.from(array.buffer).toString('latin1');
const int = (value: number): string => `J${bytesOf(Int32Array.of(value))}`;
const text = (value: string): string =>
  `X${bytesOf(Int32Array.of(Buffer.byteLength(value)))}${Buffer.from(value).toString('latin1')}`;
const tuple = (items: readonly string[]): string => `(${items.join('')}t`;
const dict = (items: Record<string, string>): string =>
  `}(${Object.entries(items)
    .map(([key, value]) => text(key) + value)
    .join('')}u`;

function tensor(key: number, shape: readonly number[]): string {
  const countFrom = (axis: number) => shape.slice(axis).reduce((count, side) => count * side, 1);
  const storage = tuple([
    text('storage'),
    'ctorch\nFloatStorage\n',
    text(`${key}`),
    text('cpu'),
    int(countFrom(0)),
  ]);
  const layout = [int(0), tuple(shape.map(int)), tuple(shape.map((_, axis) => int(countFrom(axis + 1))))];
  return `ctorch._utils\n_rebuild_tensor_v2\n${tuple([`${storage}Q`, ...layout, '\x89', 'ccollections\nOrderedDict\n)R'])}R`;
}

/** A Dice for each class and epoch, as NumPy scalars, each of which the pickle stores five times for later. */
function trainingLog(count: number): string {
  const names = `cnumpy.core.multiarray\nscalar\nq\x00cnumpy\ndtype\n${text('f8')}\x85Rq\x01c_codecs\nencode\nq\x02${text('latin1')}q\x03`;
  const put = `r${bytesOf(Int32Array.of(4))}`;
  const scalar = `h\x00h\x01h\x02${text(bytesOf(Float64Array.of(0.9)))}${put}h\x03\x86${put}R${put}\x86${put}R${put}`;
  return `(${names}1](${scalar.repeat(count)}e`;
}

function checkpoint(config: NnUNetConfig, { trainer, epochs }: NnunetShape, seed: number): Uint8Array {
  const random = createRandom(seed);
  const { weights } = describeNnUNet(config);
  const files: Record<string, Uint8Array> = {};
  for (const [key, { role, shape, fanIn }] of weights.entries()) {
    const data = new Float32Array(shape.reduce((count, side) => count * side)).fill(role === 'scale' ? 1 : 0);
    if (shape.length > 1)
      for (let i = 0; i < data.length; i++) data[i] = (2 * random() - 1) * Math.sqrt(6 / fanIn);
    files[`archive/data/${key}`] = new Uint8Array(data.buffer);
  }
  const content = dict({
    network_weights: dict(
      Object.fromEntries(weights.map(({ name, torchShape }, key) => [name, tensor(key, torchShape)])),
    ),
    logging: trainingLog(epochs * (config.classes - 1)),
    init_args: dict({ configuration: text('3d_fullres') }),
    trainer_name: text(trainer),
    inference_allowed_mirroring_axes: trainer.includes('NoMirroring') ? 'N' : tuple([0, 1, 2].map(int)),
  });
  const pickle = Buffer.from(`\x80\x02${content}.`, 'latin1');
  return zipSync(
    { 'archive/data.pkl': pickle, ...files, 'archive/version': Buffer.from('3\n') },
    { level: 0 },
  );
}

function plansOf(
  { features, kernels, strides, encoderDepths, decoderDepths }: NnUNetConfig,
  shape: NnunetShape,
): object {
  const resampling = Object.entries({ data: 3, seg: 1, probabilities: 1 }).flatMap(([what, order]) => [
    [`resampling_fn_${what}`, 'resample_data_or_seg_to_shape'],
    [`resampling_fn_${what}_kwargs`, { is_seg: what === 'seg', order, order_z: 0, force_separate_z: null }],
  ]);
  const configuration = {
    preprocessor_name: 'DefaultPreprocessor',
    patch_size: shape.patch,
    spacing: shape.spacingMm,
    normalization_schemes: ['CTNormalization'],
    use_mask_for_norm: [false],
    UNet_class_name: 'PlainConvUNet',
    UNet_base_num_features: features[0],
    unet_max_num_features: features.at(-1),
    n_conv_per_stage_encoder: encoderDepths,
    n_conv_per_stage_decoder: decoderDepths,
    pool_op_kernel_sizes: strides,
    conv_kernel_sizes: kernels,
    ...(Object.fromEntries(resampling) as object),
  };
  return {
    image_reader_writer: 'NibabelIOWithReorient',
    transpose_forward: [0, 1, 2],
    transpose_backward: [0, 1, 2],
    configurations: { '3d_fullres': configuration },
    foreground_intensity_properties_per_channel: {
      0: { mean: -50, std: 500, percentile_00_5: -1000, percentile_99_5: 1500 },
    },
  };
}

export async function writeNnunetFolder(dataset: string, shape: NnunetShape, seed: number): Promise<void> {
  const { features, structures, trainer, folds } = shape;
  const config: NnUNetConfig = {
    kind: 'plain-conv-unet',
    inputChannels: 1,
    classes: structures.length + 1,
    features: [...features],
    kernels: features.map(() => [3, 3, 3]),
    strides: features.map((_, stage) => (stage ? [2, 2, 2] : [1, 1, 1])),
    encoderDepths: features.map(() => 2),
    decoderDepths: features.slice(1).map(() => 2),
  };
  const write = (name: string, content: string | Uint8Array) =>
    writeFileAtomically(join(dataset, `${trainer}__nnUNetPlans__3d_fullres`, name), content);
  const labels = Object.fromEntries(['background', ...structures].map((name, label) => [name, label]));
  await write('plans.json', JSON.stringify(plansOf(config, shape)));
  await write('dataset.json', JSON.stringify({ channel_names: { 0: 'CT' }, labels }));
  for (let fold = 0; fold < folds; fold++)
    await write(`fold_${fold}/checkpoint_final.pth`, checkpoint(config, shape, seed + fold));
}
