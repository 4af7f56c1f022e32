import { dirname, join, resolve } from 'node:path';
import { TomokitError } from '@tomokit/volume';
import { aboutFile, warning } from '@tomokit/volume/internal';
import { caseName } from '@tomokit/volume-io/node';
import { mainChannel } from '../../channels.js';
import type { Case, Split } from '../../dataset.js';
import { namingOfJson } from '../../label-names.js';
import { channelFileOf, channelNumberOf } from '../channels.js';
import { ifPresent, isVolume, listFolder, pathNamed, readJson } from '../folders.js';
import { type Layout, listingOf } from './layout.js';

const pathIn = (root: string, path: string): string => resolve(root, path.replaceAll('\\', '/'));

/** The cases of `imagesTr` or `imagesTs`. `channel` is the suffix of the images to use, such as `_0000`. */
async function folderCases(root: string, part: string, split: Split, channel: string): Promise<Case[]> {
  const volumesIn = async (folder: string) =>
    (await listFolder(join(root, folder + part)))
      .filter(isVolume)
      .map(({ path }) => [caseName(path), path] as const);
  const [images, labels] = [await volumesIn('images'), new Map(await volumesIn('labels'))];
  const hasChannels = images.every(([name]) => /_\d{4}$/.test(name) && !labels.has(name));
  const cases = images.flatMap(([name, image]): Case[] => {
    if (hasChannels && !name.endsWith(channel)) return [];
    const own = hasChannels ? name.slice(0, -channel.length) : name;
    return [{ name: own, image, label: labels.get(own), split }];
  });
  // A label whose image is gone stays a case, so that it is reported.
  for (const { name } of cases) labels.delete(name);
  const lost = [...labels].map(([name, label]) => {
    const ending = label.slice(label.lastIndexOf(name) + name.length);
    return {
      name,
      image: join(root, `images${part}`, name + (hasChannels ? channel : '') + ending),
      label,
      split,
    };
  });
  return [...cases, ...lost];
}

/** The cases of one of Decathlon's lists. nnU-Net v1 lists its images without their channel. */
async function listedCases(root: string, list: unknown, split: Split): Promise<Case[]> {
  if (!Array.isArray(list)) return [];
  const cases = list.map(async (item: unknown) => {
    const { image, label, fold } = (item instanceof Object ? item : { image: item }) as Record<
      string,
      unknown
    >;
    if (typeof image !== 'string' || (label !== undefined && typeof label !== 'string')) {
      throw new TomokitError(
        'bad-input',
        `each ${split} case needs one path as its "image", and at most one as its "label"`,
      );
    }
    const [path, name] = [pathIn(root, image), caseName(pathIn(root, image))];
    const first = `${path.slice(0, path.lastIndexOf(name))}${name}_0000${path.slice(path.lastIndexOf(name) + name.length)}`;
    return {
      name,
      image: (await ifPresent(path)) ?? (await ifPresent(first)) ?? path,
      label: label && pathIn(root, label),
      split,
      fold: Number.isInteger(fold) ? (fold as number) : undefined,
    };
  });
  return Promise.all(cases);
}

/** nnU-Net's `dataset` key gives the files of each training case, wherever they lie. */
function keyedCases(root: string, dataset: unknown, channel: number): Case[] {
  return Object.entries(dataset instanceof Object ? dataset : {}).map(([name, files]) => {
    const { images, label } = { ...(files as Record<string, unknown>) };
    const image: unknown = Array.isArray(images) && images[channel];
    if (typeof image === 'string' && typeof label === 'string') {
      const files = (images as unknown[]).map((path) => pathIn(root, String(path)));
      const channelFiles = files.length > 1 ? files : undefined;
      return { name, image: files[channel], channelFiles, label: pathIn(root, label), split: 'train' };
    }
    throw new TomokitError(
      'bad-input',
      'each case under "dataset" needs a path for each channel as its "images", and one as its "label"',
    );
  });
}

/** Lists a numbered image's channel files: one per name, and any surplus ones, which loading then refuses. */
async function withChannelFiles(cases: readonly Case[], names: readonly string[]): Promise<Case[]> {
  const isNumbered = ({ name, image }: Case) => channelNumberOf(image) >= 0 && name !== caseName(image);
  const present = new Set<string>();
  for (const folder of new Set(cases.filter(isNumbered).map(({ image }) => dirname(image))))
    for (const { path } of await listFolder(folder)) present.add(path);
  return cases.map((entry) => {
    const fileOf = (i: number) => channelFileOf(entry.image, i);
    const files: string[] = [];
    while (isNumbered(entry) && (files.length < names.length || present.has(fileOf(files.length))))
      files.push(fileOf(files.length));
    const { channelFiles = files.length > 1 ? files : undefined } = entry;
    const own = names.length > 0 ? names : channelFiles?.map((_, i) => `channel ${i}`);
    return { ...entry, channelFiles, channelNames: own };
  });
}

/** The Medical Segmentation Decathlon, and nnU-Net's raw data: both have a `dataset.json`. */
export const decathlon: Layout = async (root, items) => {
  const file = pathNamed(items, /^dataset\.json$/i);
  if (!file) return undefined;
  const json = await readJson(file);
  if (!json.training && !(json.dataset instanceof Object) && !pathNamed(items, /^imagesT[rs]$/))
    return undefined;
  return aboutFile(file, async () => {
    const naming = namingOfJson(json.labels, 'dataset.json');
    const channels = Object.values(json.channel_names ?? json.modality ?? {}).map(String);
    const used = mainChannel(channels);
    const channel = `_${String(used).padStart(4, '0')}`;
    const listed = await listedCases(root, json.training, 'train');
    const keyed = listed.length > 0 ? listed : keyedCases(root, json.dataset, used);
    const training = keyed.length > 0 ? keyed : await folderCases(root, 'Tr', 'train', channel);
    // Decathlon's own list of test scans has no labels, and is often kept without the scans.
    const tested = [json.test, json.testing]
      .flat()
      .filter((item) => item instanceof Object && 'label' in item);
    const heldOut = [
      ...(await listedCases(root, json.validation, 'validation')),
      ...(await listedCases(root, tested, 'test')),
    ];
    // A scan in two lists is held out.
    const byImage = new Map([...training, ...heldOut].map((entry) => [entry.image, entry]));
    const others = (await folderCases(root, 'Ts', 'test', channel)).filter(
      ({ image }) => !byImage.has(image),
    );
    const cases = [
      ...training.filter(({ image }) => byImage.get(image)!.split === 'train'),
      ...heldOut.filter((entry) => byImage.get(entry.image) === entry),
      ...others,
    ];
    const findings = [
      typeof json.numTraining === 'number' &&
        json.numTraining !== training.length &&
        warning(
          'count',
          `numTraining is ${json.numTraining}, but there are ${training.length} training cases`,
        ),
    ].flatMap((finding) => finding || []);
    return listingOf(
      listed.length > 0 ? 'Decathlon' : 'nnU-Net',
      (await withChannelFiles(cases, channels)).map((entry) => ({ ...entry, ...naming })),
      findings,
    );
  });
};
