// The only file that knows NiiVue, whose next version is a rewrite.
import { NVImage, Niivue, SLICE_TYPE } from '@niivue/niivue';
import { colourOf } from '@tomokit/report/internal';
import { type LabelMap, type Volume, type WorldPoint, valueRange } from '@tomokit/volume';
import { toNiivueImage } from '@tomokit/volume-io';
import type { Pixel } from './plane.js';

export interface Orbit {
  /** In degrees. At azimuth 180 and elevation 0, the patient faces the reader. */
  readonly azimuth: number;
  readonly elevation: number;
  readonly zoom: number;
}

export interface Rendering {
  showScan(scan: Volume, range: readonly [low: number, high: number]): Promise<void>;
  showLabels(labels: LabelMap, hidden: ReadonlySet<number>): Promise<void>;
  /** Draws one frame, and returns its projection from world points to pixels. */
  draw(orbit: Orbit): (point: WorldPoint) => Pixel;
  dispose(): void;
}

const solidColours = {
  R: [0, 190, 255],
  G: [0, 110, 240],
  B: [0, 90, 220],
  A: [0, 110, 255],
  I: [0, 40, 255],
};

function labelColours(labels: LabelMap, hidden: ReadonlySet<number>) {
  const I = Array.from({ length: valueRange(labels.data)[1] + 2 }, (_, label) => label);
  const [R, G, B] = [0, 1, 2].map((part) => I.map((label) => (label ? colourOf(label)[part] : 0)));
  return { R, G, B, I, A: I.map((label) => (label === 0 || hidden.has(label) ? 0 : 255)) };
}

/** Starts a 3D renderer that handles no mouse or keys itself, and draws only when told to. */
export async function startRendering(canvas: HTMLCanvasElement): Promise<Rendering> {
  const niivue = new Niivue({
    sliceType: SLICE_TYPE.RENDER,
    interactive: false,
    isResizeCanvas: false,
    isOrientationTextVisible: false,
    loadingText: '',
    logLevel: 'error',
  });
  await niivue.attachToCanvas(canvas, false);
  await niivue.setVolumeRenderIllumination(0.7);
  niivue.addColormap('solid', solidColours);

  async function show(voxels: Volume | LabelMap, colour: (image: NVImage) => void): Promise<void> {
    const image = await toNiivueImage(voxels, NVImage);
    colour(image);
    niivue.volumes = [];
    niivue.addVolume(image);
  }

  return {
    showScan: (scan, [low, high]) =>
      show(scan, (image) => Object.assign(image, { colormap: 'solid', cal_min: low, cal_max: high })),
    showLabels: (labels, hidden) =>
      show(labels, (image) => image.setColormapLabel(labelColours(labels, hidden))),
    draw({ azimuth, elevation, zoom }) {
      const { clientWidth: width, clientHeight: height } = canvas;
      Object.assign(canvas, { width, height });
      niivue.scene.volScaleMultiplier = zoom;
      niivue.setRenderAzimuthElevation(azimuth, elevation);
      const [matrix] = niivue.calculateMvpMatrix(null, [0, 0, width, height], azimuth, elevation);
      const toClip = new DOMMatrix([...matrix]);
      return (point) => {
        const { x, y } = toClip.transformPoint(new DOMPoint(...point));
        return [((1 + x) * width) / 2, ((1 - y) * height) / 2];
      };
    },
    dispose() {
      niivue.cleanup();
      niivue.gl.getExtension('WEBGL_lose_context')?.loseContext();
    },
  };
}
