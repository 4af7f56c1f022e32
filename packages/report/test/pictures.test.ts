import { applyAffine, createGrid, distanceBetween, labelMapOn, volumeOn } from '@tomokit/volume';
import { decode } from 'fast-png';
import { describe, expect, it } from 'vitest';
import { renderDetectionOverview, renderSegmentationOverview } from '../src/index.js';

// One box of 60 × 60 × 60 mm about the origin, stored in two ways.
const ras = createGrid({
  size: [60, 30, 20],
  affine: [1, 0, 0, -29.5, 0, 2, 0, -29, 0, 0, 3, -28.5, 0, 0, 0, 1],
  space: 'RAS',
});
const shuffled = createGrid({
  size: [20, 60, 30],
  affine: [0, -1, 0, 29.5, 0, 0, 2, -29, -3, 0, 0, 28.5, 0, 0, 0, 1],
  space: 'RAS',
});
const rightFrontLow = [18, 14, -12];

function fill({ size: [nx, ny, nz], affine }, valueAt) {
  return Uint8Array.from({ length: nx * ny * nz }, (_, i) =>
    valueAt(applyAffine(affine, [i % nx, Math.floor(i / nx) % ny, Math.floor(i / nx / ny)])),
  );
}
const ball = (centre) => (point) => Number(distanceBetween(point, centre) < 9);

/** In each of the three panels: the middle, in mm right and down from the panel's, and the size of what passes the test. */
function locate(png, test) {
  const { data, width } = decode(png);
  return [0, 1, 2].map((panel) => {
    const [xs, ys] = [new Set(), new Set()];
    for (let y = 0; y < 440; y++)
      for (let x = 0; x < 440; x++) {
        const i = 3 * ((30 + y) * width + 30 + 500 * panel + x);
        if (!test(data[i], data[i + 1], data[i + 2])) continue;
        xs.add((x - 219.5) * (60 / 440));
        ys.add((y - 219.5) * (60 / 440));
      }
    const [[left, right], [top, bottom]] = [xs, ys].map((mm) => [Math.min(...mm), Math.max(...mm)]);
    return { middle: [(left + right) / 2, (top + bottom) / 2], size: [right - left, bottom - top] };
  });
}

function expectBallAtRightFrontLow(panels) {
  // The patient's right is on the left, and the front at the top or, from the side, on the left.
  const expected = [
    [-18, -14],
    [-18, 12],
    [-14, 12],
  ];
  panels.forEach(({ middle, size }, i) => {
    for (const axis of [0, 1]) {
      expect(Math.abs(middle[axis] - expected[i][axis])).toBeLessThan(1.5);
      expect(Math.abs(size[axis] - 18)).toBeLessThan(3.5);
    }
  });
}

const isBright = (red, green, blue) => blue > 128;
const isOrange = (red, green, blue) => red > blue + 40;

describe('renderDetectionOverview', () => {
  const detections = [{ centre: rightFrontLow, sizeMm: 16 }];
  const render = (grid) =>
    renderDetectionOverview(volumeOn(grid, fill(grid, ball(rightFrontLow))), detections);

  it('shows a ball round, in its anatomical place and circled, whatever the axis order', () => {
    const png = render(ras);
    expectBallAtRightFrontLow(locate(png, isBright));
    expectBallAtRightFrontLow(locate(png, isOrange));
    expect(render(shuffled)).toEqual(png);
  });

  it('adds a close-up of each detection, in three planes', () => {
    const scan = volumeOn(shuffled, fill(shuffled, ball(rightFrontLow)));
    const inAir = { centre: [-12, -12, 12], sizeMm: 3, score: 0.9 };
    const { height } = decode(renderDetectionOverview(scan, []));
    const { data, width } = decode(renderDetectionOverview(scan, [...detections, inAir]));
    const below = data.subarray(3 * width * height);
    const bright = below.filter((_, i) => i % 3 === 2 && below[i] > 128 && below[i - 2] === below[i]).length;
    // Three discs of 9 mm in radius, where 150 pixels show 32 mm. The rest is lettering.
    expect(bright / (3 * Math.PI * ((9 * 150) / 32) ** 2)).toBeCloseTo(1, 0.5);
  });

  it('shows nothing of what was not searched', () => {
    const searched = labelMapOn(
      shuffled,
      fill(shuffled, ([x]) => x > 0),
    );
    const scan = (skin) =>
      volumeOn(
        shuffled,
        fill(shuffled, (point) => (point[0] < 0 ? skin : 100 * ball(rightFrontLow)(point))),
      );
    const png = renderDetectionOverview(scan(255), [], { searched });
    expectBallAtRightFrontLow(locate(png, isBright));
    expect(png).toEqual(renderDetectionOverview(scan(0), [], { searched }));
  });

  it('draws an empty search, and refuses a mask of another grid', () => {
    const searched = labelMapOn(
      ras,
      fill(ras, () => 0),
    );
    const scan = volumeOn(ras, fill(ras, ball(rightFrontLow)));
    expect(locate(renderDetectionOverview(scan, [], { searched }), isBright)[0].middle).toEqual([NaN, NaN]);
    expect(() => renderDetectionOverview({ ...scan, ...shuffled }, [], { searched })).toThrow(/grids differ/);
  });
});

it('cuts three planes through an organ, with the scan and the labels in any axis order', () => {
  const render = (scanGrid, labelGrid) =>
    renderSegmentationOverview(
      volumeOn(scanGrid, fill(scanGrid, ball(rightFrontLow))),
      labelMapOn(labelGrid, fill(labelGrid, ball(rightFrontLow))),
    );
  const png = render(ras, shuffled);
  expectBallAtRightFrontLow(locate(png, isOrange));
  expectBallAtRightFrontLow(locate(png, isBright));
  expect(render(shuffled, ras)).toEqual(png);
});
