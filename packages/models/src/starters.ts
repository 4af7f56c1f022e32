/** A model that comes with this package. */
export interface Starter {
  readonly task: 'aneurysm' | 'organs';
  readonly summary: string;
  /** A `file:` URL in Node. A bundler copies the file and gives its address. */
  readonly url: URL;
}

/** The names of the packaged models. */
export type StarterName = 'aneurysm-starter' | 'organs-starter';

/** The models in this package, by name. */
export const starters: Readonly<Record<StarterName, Starter>> = {
  'aneurysm-starter': {
    task: 'aneurysm',
    summary: 'finds intracranial aneurysms in TOF-MRA',
    // Bundlers find an asset only when its path is written out like this.
    url: new URL('../weights/aneurysm-starter.safetensors', import.meta.url),
  },
  'organs-starter': {
    task: 'organs',
    summary: 'segments the liver, kidneys, spleen and pancreas in CT',
    url: new URL('../weights/organs-starter.safetensors', import.meta.url),
  },
};
