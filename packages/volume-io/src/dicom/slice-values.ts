import { isTomokitError } from '@tomokit/volume';
import type { CodecOptions } from './codec-options.js';
import { type Codec, loadCodec } from './codecs.js';
import { type Frames, readFrames, storedNumbers, wordsOf } from './frames.js';
import { instanceFault } from './instance.js';
import { clearPadding } from './padding.js';
import type { Pixels } from './pixels.js';
import type { Slice } from './slice.js';

/** Puts a slice's rescaled values into an array. */
export type SliceReader = (slice: Slice, target: Float64Array) => Promise<void>;

/** Makes a `SliceReader`, which keeps one file in memory at a time. */
export function sliceReader(options: CodecOptions): SliceReader {
  const codecs = new Map<string, Codec>();
  let open: { pixels: Pixels; frames: Frames } | undefined;
  return async (slice, target) => {
    const { instance, pixels, frame, slope, intercept } = slice;
    const { syntax } = pixels.body;
    if (pixels.isEncapsulated && !codecs.has(syntax)) codecs.set(syntax, await loadCodec(pixels, options));
    let words;
    try {
      const codec = pixels.isEncapsulated ? codecs.get(syntax) : undefined;
      if (open?.pixels !== pixels) open = { pixels, frames: await readFrames(pixels, codec) };
      words = wordsOf(open.frames(frame), target.length);
    } catch (error) {
      if (isTomokitError(error) && error.code === 'file-system') throw error;
      throw instanceFault(instance, 'has truncated or damaged pixel data; copy it again');
    }
    storedNumbers(words, pixels, target);
    // As in dcm2niix, a slope of 0 is taken as 1.
    const factor = slope || 1;
    if (factor !== 1 || intercept !== 0)
      for (let i = 0; i < target.length; i++) target[i] = target[i] * factor + intercept;
    clearPadding(slice, words, target);
  };
}
