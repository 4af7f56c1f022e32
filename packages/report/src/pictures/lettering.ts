import { type Canvas, type Colour, type Pixel, drawLine } from './canvas.js';

// Node has no fonts. Each glyph is a few pen strokes, written as xy points on a grid 4 wide and 6 high.
// prettier-ignore
const glyphs: Readonly<Record<string, string>> = {
  A: '062046 1434', B: '06003041423303 3344453606', C: '4130100105163645', D: '00204244260600',
  E: '40000646 0333', F: '400006 0333', G: '41301001051636454323', H: '0006 4046 0343',
  I: '1030 2026 1636', J: '4045361605', K: '0006 400346', L: '000646', M: '0600234046', N: '06004640',
  O: '103041453616050110', P: '06003041423303', Q: '103041453616050110 2446', R: '06003041423303 2346',
  S: '413010010213334445361605', T: '0040 2026', U: '000516364540', V: '002640', W: '0016233640',
  X: '0046 4006', Y: '002340 2326', Z: '00400646',
  0: '103041453616050110', 1: '112026 1636', 2: '01103041420646', 3: '01103041423323 334445361605',
  4: '36300444', 5: '400002324345361605', 6: '30100105163645443303', 7: '004016',
  8: '13020110304142331304051636454433', 9: '16364541301001021343',
  ' ': '', '.': '2626', '-': '1333', _: '0646', '?': '01103041422324 2626',
};

const unit = 2;
export const letterHeight = 6 * unit;
export const letterAdvance = 6 * unit;

/** Writes in capitals, from the top left corner of the first letter. */
export function drawText(canvas: Canvas, text: string, [left, top]: Pixel, colour: Colour): void {
  [...text.toUpperCase()].forEach((letter, position) => {
    for (const path of (glyphs[letter] ?? glyphs['?']).split(' ')) {
      const point = (i: number): Pixel => [
        left + position * letterAdvance + unit * Number(path[i]),
        top + unit * Number(path[i + 1]),
      ];
      for (let i = 2; i < path.length; i += 2) drawLine(canvas, point(i - 2), point(i), colour);
    }
  });
}
