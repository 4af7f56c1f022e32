import { type Random, type Vec3, drawUniform, perAxis } from '@tomokit/volume';
import { lerp } from '@tomokit/volume/internal';
import type { Ellipsoid } from './ellipsoid.js';

/** The values of an abdomen phantom's label map. */
export const organLabels = { liver: 1, kidneys: 2, spleen: 3, pancreas: 4 } as const;

/** One piece of anatomy. Later pieces cover earlier ones. */
export interface BodyPart extends Ellipsoid {
  readonly hounsfield: number;
  readonly label: number;
}

export const hounsfield = { air: -1000, fat: -100, fluid: 15, muscle: 50, disc: 90, bone: 420 };

/** A centre and radii, in millimetres to the right, front and top of the middle of the upper abdomen. */
type Piece = readonly [centre: Vec3, radiiMm: Vec3];

const liver: Piece[] = [
  [
    [68, 0, 45],
    [58, 70, 62],
  ],
  [
    [88, -2, 5],
    [34, 46, 62],
  ],
  [
    [8, 42, 60],
    [62, 30, 32],
  ],
];
const spleen: Piece[] = [
  [
    [-88, -36, 52],
    [27, 36, 42],
  ],
  [
    [-102, -14, 36],
    [18, 32, 36],
  ],
];
const stomach: Piece[] = [
  [
    [-55, 32, 52],
    [30, 28, 36],
  ],
];
const aorta: Piece[] = [
  [
    [-12, -12, 0],
    [10, 10, 900],
  ],
];

/** From its head, right of the midline, over the aorta to its tail by the spleen. */
const pancreas = Array.from({ length: 9 }, (_, n): Piece => {
  const along = n / 8;
  const radiusMm = lerp(15, 10, Math.sqrt(along));
  const centre: Vec3 = [
    lerp(22, -68, along),
    lerp(14, -10, along) + 16 * Math.sin(Math.PI * along),
    lerp(-26, 14, Math.sqrt(along)),
  ];
  return [centre, [radiusMm + 3, radiusMm, radiusMm + 3]];
});

/** Draws the pieces of an upper abdomen that lie within the muscle wall, at `scale` times a usual size. */
export function drawBodyParts(random: Random, scale: number): BodyPart[] {
  /** Gives a function that places pieces, all moved and resized alike. */
  function drawPlacement(shiftMm: number): (pieces: Piece[], value: number, label?: number) => BodyPart[] {
    const shift = perAxis((axis) => drawUniform(random, -shiftMm, shiftMm) * (axis === 2 ? 2 : 1));
    const stretch = perAxis(() => drawUniform(random, 0.9, 1.1));
    return (pieces, value, label = 0) =>
      pieces.map(([centre, radiiMm]) => ({
        centre: perAxis((axis) => scale * (centre[axis] + shift[axis])),
        radiiMm: perAxis((axis) => scale * radiiMm[axis] * stretch[axis]),
        hounsfield: value,
        label,
      }));
  }
  const contrast = drawUniform(random, 0.3, 1);
  const enhanced = (plain: number, full: number): number =>
    lerp(plain, full, contrast) + drawUniform(random, -8, 8);

  const bowel = Array.from({ length: 14 }, () => {
    const centre: Vec3 = [
      drawUniform(random, -95, 80),
      drawUniform(random, 20, 60),
      drawUniform(random, -115, -45),
    ];
    const radiiMm = perAxis(() => drawUniform(random, 10, 22));
    const place = drawPlacement(0);
    const lumen: Piece = [centre, perAxis((axis) => radiiMm[axis] - 5)];
    return [
      ...place([[centre, radiiMm]], enhanced(35, 90)),
      ...place([lumen], random() < 0.3 ? hounsfield.air : hounsfield.fluid),
    ];
  });
  const kidneyValue = enhanced(35, 200);
  // The liver pushes the right kidney down.
  const kidneys = [
    [1, -48],
    [-1, -32],
  ].flatMap(([side, z]) => {
    const place = drawPlacement(4);
    return [
      ...place(
        [
          [
            [62 * side, -40, z],
            [26, 24, 48],
          ],
        ],
        kidneyValue,
        organLabels.kidneys,
      ),
      ...place(
        [
          [
            [46 * side, -32, z],
            [17, 9, 16],
          ],
        ],
        hounsfield.fat,
      ),
    ];
  });
  const column = drawPlacement(2);
  const vertebrae = Array.from({ length: 13 }, (_, n) => 32 * (n - 6)).flatMap((z): Piece[] => [
    [
      [0, -44, z],
      [20, 17, 15],
    ],
    [
      [0, -76, z - 8],
      [6, 14, 9],
    ],
  ]);
  return [
    ...bowel.flat(),
    ...drawPlacement(4)(stomach, hounsfield.fluid),
    ...drawPlacement(5)(liver, enhanced(55, 115), organLabels.liver),
    ...drawPlacement(5)(spleen, enhanced(48, 135), organLabels.spleen),
    ...drawPlacement(4)(pancreas, enhanced(42, 100), organLabels.pancreas),
    ...kidneys,
    ...column(aorta, enhanced(45, 220)),
    ...column(
      [
        [
          [0, -44, 0],
          [18, 15, 900],
        ],
      ],
      hounsfield.disc,
    ),
    ...column(vertebrae, hounsfield.bone),
  ];
}
