import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatTable, numbersIn, parseTable } from '../src/index.js';

const required = ['x', 'size_mm'];
const numbersOf = (text: string) => numbersIn(parseTable(text, { required }).rows, required);

describe('a table reads as the clean one', () => {
  it.each([
    ['clean', 'x,size_mm\n-1.5,2\n3,40\n'],
    ['Excel on Windows', '\uFEFFsep=;\r\n"X";"Size (mm)";;\r\n-1,5;2;;\r\n;;;\r\n3;40;;\r\n'],
    ['tabs, with an empty first column', 'note\tx\tsize_mm\r\t-1.5\t2\r\t3\t40'],
    [
      'titles, comments and spaces',
      'Bob\'s "best", 2024\n\n x , size mm \n# checked\n −1.5 , "2" \n+3,4e1\n\n',
    ],
    ['other columns, in another order', ',size_mm,note,x\n0,2,"a;b,\nc",-1.5\n1,40,,3'],
    ['a title that starts with a quotation', '"Best" cases\nx,size_mm,note\n-1.5,2, "a, b"\n3,40,5" wide'],
    ['two files joined', 'x,size_mm\n-1.5,2\nx,size_mm\r\n3,40'],
    ['quoted decimal commas', 'x,size_mm\n"-1,5",2\n3,40'],
  ])('%s', (_, text) => {
    expect(numbersOf(text)).toEqual([
      [-1.5, 2],
      [3, 40],
    ]);
  });
});

it('a table goes on past the lines in which its header is sought', () => {
  expect(numbersOf(`x,size_mm,note\n${'1,2,"three\nline\nnote"\n'.repeat(200)}`)).toHaveLength(200);
});

describe('or the message names the cause', () => {
  it.each([
    [' \n', 'the file is empty'],
    ['1,2\n3,4', 'no header row'],
    ['x;width\n1;2', 'the header lacks size_mm'],
    ['x,size_mm,X\n1,2,3', 'line 1: two columns are named x'],
    ['x,size_mm\n\n1,5,2', 'line 3: there are 3 cells under a header of 2'],
    ['x,size_mm\n1', 'line 2: size_mm is empty'],
    ['x,size_mm\n0x10,2', 'line 2: x is "0x10"'],
    ['x,size_mm\n1e999,2', 'line 2: x is "1e999"'],
    ['x;size_mm\n1,234;2.5', 'one decimal mark throughout'],
    ['x,size_mm\n1,2\n"3,4\n', 'line 3: a quotation mark is not closed'],
    [Buffer.from('x,size_mm', 'utf16le').toString(), 'not UTF-8'],
  ])('%j', (text, words) => {
    expect(() => numbersOf(text)).toThrow(words);
  });
});

it('a table past a limit is refused', () => {
  expect(() => numbersOf(`x,size_mm${'\n'.repeat(2 ** 20 + 1)}`)).toThrow('1048576 lines');
  const wide = Array.from({ length: 9000 }, (_, i) => `c${i}`);
  expect(() => numbersOf(`x,size_mm,${wide}${'\n1'.repeat(1000)}`)).toThrow('8388608 cells');
});

describe('formatTable', () => {
  it('keeps text from running as a formula, and numbers as numbers', () => {
    const rows = [
      { a: '=1+1', b: -2, c: false },
      { a: 'x;=1', b: NaN, d: '@me' },
    ];
    expect(formatTable(rows)).toBe(`a,b,c,d\n'=1+1,-2,false,\n"x;=1",,,'@me\n`);
    expect(formatTable([], ['a', 'b'])).toBe('a,b\n');
  });

  it('is read back unchanged', () => {
    const note = fc.string({ unit: fc.constantFrom(...'a,;"\t\n|#é ') }).map((text) => `a${text}z`);
    const rows = fc.array(fc.record({ note, x: fc.double({ noNaN: true, noDefaultInfinity: true }) }));
    fc.assert(
      fc.property(rows, (rows) => {
        const table = parseTable(formatTable(rows, ['note', 'x']), { required: ['note', 'x'] });
        expect(table.rows.map(({ cells }) => cells.note)).toEqual(rows.map(({ note }) => note));
        expect(numbersIn(table.rows, ['x'])).toEqual(rows.map(({ x }) => [x + 0]));
      }),
      { seed: 1 },
    );
  });
});
