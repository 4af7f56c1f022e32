import { Int, Vec, loop, record } from '@tomokit/wasm-emit';
import fc from 'fast-check';
import iced from 'iced-x86';
import { expect, it } from 'vitest';
import { Assembler, conditions, generalForms, plainForms, vectorForms } from '../src/assembler.js';
import { encodeX86 } from '../src/index.js';
import { encodeQuery, supportedSets } from '../src/processor.js';
import { emitRandomProgram } from './random-program.js';

function disassemble(bytes, start = 0) {
  const decoder = new iced.Decoder(64, Uint8Array.from(bytes).subarray(start), iced.DecoderOptions.None);
  decoder.ip = BigInt(start);
  const formatter = new iced.Formatter(iced.FormatterSyntax.Intel);
  Object.assign(formatter, {
    numberBase: 10,
    usePseudoOps: false,
    memorySizeOptions: iced.MemorySizeOptions.Never,
  });
  return decoder.decodeAll().map((instruction) => formatter.format(instruction));
}
function assembled(write, evex = false) {
  const code = new Assembler(evex);
  write(code);
  return disassemble(code.bytes).join('; ');
}

const names = ['ax', 'cx', 'dx', 'bx', 'sp', 'bp', 'si', 'di'];
const r64 = (n) => (n < 8 ? `r${names[n]}` : `r${n}`);
const r32 = (n) => (n < 8 ? `e${names[n]}` : `r${n}d`);
const memories = fc.record({
  base: fc.nat(15),
  index: fc.option(
    fc.nat(15).filter((n) => n !== 4),
    { nil: undefined },
  ),
  offset: fc.oneof(fc.constant(0), fc.integer()),
});
const shown = ({ base, index, offset }) =>
  `[${r64(base)}${index === undefined ? '' : `+${r64(index)}`}${offset > 0 ? '+' : ''}${offset || ''}]`;

// r, s and p are the register, source and place; m is memory and i the immediate. A prefix x is four lanes.
const vectorTexts = {
  ...Object.fromEntries(
    'vandps vandnps vorps vxorps vaddps vmulps vsubps vminps vdivps vmaxps vpsubd vpaddd vpmulld vfmadd213ps vfmadd231ps'
      .split(' ')
      .map((name) => [name, [`${name} r,s,p`]]),
  ),
  ...Object.fromEntries(['vsqrtps', 'vcvtdq2ps', 'vcvttps2dq'].map((name) => [name, [`${name} r,p`]])),
  vmovups: ['vmovups r,p', 'vmovups r,m'],
  vmovupsStore: ['vmovups m,r', 'evex vmovups m{k1},r'],
  vmovd: ['narrow vmovd r,g'],
  vpshift: ['vpslld s,p,i', 'vpsrad s,p,i'],
  kmovw: ['evex narrow kmovw k1,g'],
  vcmpps: ['vex vcmpps r,s,p,i', 'evex vcmpps k1,s,p,i'],
  vbroadcastss: ['vbroadcastss r,xp', 'vbroadcastss r,m'],
  vpmovm2d: ['evex vpmovm2d r,k1'],
  vpmovd2m: ['evex vpmovd2m k1,p'],
  vblendmps: ['evex vblendmps r{k1},s,p'],
  vblendvps: ['vex vblendvps r,s,p,fourth'],
  vpermilps: ['vpermilps r,p,i'],
  vroundps: ['vex vroundps r,p,i', 'evex vrndscaleps r,p,i'],
  vextractps: ['narrow vextractps m,r,i'],
  vinsertps: ['narrow vinsertps r,s,m,i'],
  vinsertf128: ['vex wide vinsertf128 r,s,xp,i', 'evex wide vinsertf32x4 r,s,xp,i'],
  vextractf128: ['vex wide vextractf128 xp,r,i', 'evex wide vextractf32x4 xp,r,i'],
};

it.each(Object.keys(vectorForms))('encodes %s as the disassembler reads it', (form) => {
  for (const line of vectorTexts[form]) {
    const words = line.split(' ');
    const [mnemonic, operands] = words.slice(-2);
    const uses = (name) => operands.split(/[,{]/).includes(name);
    for (const evex of [false, true].filter((evex) => !words.includes(evex ? 'vex' : 'evex'))) {
      const widths = [4, 8, 16].filter(
        (lanes) => (evex || lanes < 16) && !words.includes(lanes > 4 ? 'narrow' : 'wide'),
      );
      const register = fc.noBias(fc.nat(evex ? 31 : 15));
      const draws = [fc.constantFrom(...widths), register, register, register, memories, fc.nat(15)];
      const property = fc.property(...draws, (lanes, r, s, p, m, i) => {
        const v = (n) => `${{ 4: 'x', 8: 'y', 16: 'z' }[lanes]}mm${n}`;
        const texts = {
          r: v(r),
          s: v(s),
          p: v(p),
          xp: `xmm${p}`,
          m: shown(m),
          g: r32(p % 16),
          i,
          fourth: v(i),
          k1: 'k1',
        };
        const field = uses('r') ? r : ({ vpslld: 6, vpsrad: 4 }[mnemonic] ?? 1);
        const place = uses('m') ? m : uses('g') ? p % 16 : uses('p') || uses('xp') ? p : 1;
        const immediate = uses('i') ? i : uses('fourth') ? i << 4 : undefined;
        const mask = +operands.includes('{');
        expect(
          assembled(
            (code) => code.vector(form, lanes, field, uses('s') ? s : 0, place, immediate, mask),
            evex,
          ),
        ).toBe(`${mnemonic} ${operands.replace(/\w+/g, (name) => texts[name])}`);
      });
      fc.assert(property, { seed: 1, numRuns: 40 });
    }
  }
});

const generalTexts = {
  ...Object.fromEntries(
    ['sub', 'sbb', 'and', 'xor', 'cmp', 'imul', 'cmovne'].map((name) => [name, [`${name} r,p`]]),
  ),
  mov: ['mov r,p', 'mov r,m'],
  movStore: ['mov m,r'],
  movzxByte: ['movzx r,al'],
  lea: ['lea r,m'],
  test: ['test p,r'],
  ...Object.fromEntries(['setb', 'sete'].map((name) => [name, [`${name} al`]])),
  ...Object.fromEntries(['mul', 'div'].map((name) => [name, [`${name} p`]])),
  prefetcht1: ['prefetcht1 m'],
  imulImmediate: ['imul r,p,i'],
  ...Object.fromEntries(['mov', 'and', 'sub', 'cmp'].map((name) => [`${name}Immediate`, [`${name} p,i`]])),
};

it.each(Object.keys(generalForms))('encodes %s as the disassembler reads it', (form) => {
  for (const [mnemonic, operands] of generalTexts[form].map((line) => line.split(' '))) {
    const uses = (name) => operands.split(',').includes(name);
    const property = fc.property(
      fc.nat(15),
      fc.nat(15),
      memories,
      fc.nat(),
      fc.boolean(),
      (r, p, m, i, wide) => {
        // The disassembler names the register only once then.
        fc.pre(form !== 'imulImmediate' || r !== p);
        const name = wide ? r64 : r32;
        const texts = { r: name(r), p: name(p), m: shown(m), i, al: 'al' };
        const place = uses('m') ? m : uses('p') ? p : 0;
        expect(assembled((code) => code.general(form, r, place, uses('i') ? i : undefined, wide))).toBe(
          `${mnemonic} ${operands.replace(/\w+/g, (name) => texts[name])}`,
        );
      },
    );
    fc.assert(property, { seed: 1, numRuns: 40 });
  }
});

it('encodes the other instructions as the disassembler reads them', () => {
  for (const form of Object.keys(plainForms)) expect(assembled((code) => code.plain(form))).toBe(form);
  for (let n = 0; n < 16; n++)
    for (const form of ['push', 'pop'])
      expect(assembled((code) => code.stack(form, n))).toBe(`${form} ${r64(n)}`);
  expect(assembled((code) => code.movToRax(2n ** 63n + 5n))).toBe(`mov rax,${2n ** 63n + 5n}`);
  const jumps = Object.keys(conditions).map((condition) =>
    assembled((code) => code.aim(code.jump(condition), 300)),
  );
  expect(jumps).toEqual(['jb 300', 'jae 300', 'je 300', 'jne 300']);
  expect(assembled((code) => code.vector('vroundps', 8, 1, 0, { offset: 640 }, 9))).toBe(
    'vroundps ymm1,[640],9',
  );
});

const scale = () => loop(new Int(0), (at) => Vec.load(at).mulAdd(2, 1).store(at, 0, 7), 64);

it.each([
  ['avx2', 8, 'systemV'],
  ['avx512', 16, 'windows'],
])('emits the recorded code for %s', (set, lanes, convention) => {
  const { bytes, entry } = encodeX86(record(1, scale, lanes), set, convention);
  expect(disassemble(bytes, entry).join('\n')).toMatchSnapshot();
});

it('addresses only the memory, its own frame and its constants, and keeps to AVX2 there', () => {
  const choices = Array.from({ length: 400 }, (_, i) => (i * i * 7919 + 13 * i) % 10007);
  const { bytes, entry } = encodeX86(
    record(2, () => emitRandomProgram(choices, 7), 8),
    'avx2',
    'systemV',
  );
  const lines = disassemble(bytes, entry);
  const stray = lines.filter((line) => /\[(?!r15\+|rsp|\d+\])/.test(line) && !line.startsWith('lea'));
  expect(lines.length).toBeGreaterThan(1000);
  expect([...stray, ...lines.filter((line) => /bad|zmm|mm(1[6-9]|[23]\d)|k\d/.test(line))]).toEqual([]);
});

it('asks the processor without AVX, and needs the system to agree', () => {
  for (const convention of ['systemV', 'windows'])
    expect(disassemble(encodeQuery('cpuid', convention)).filter((line) => line[0] === 'v')).toEqual([]);
  const sets = (features, saved) =>
    supportedSets((instruction, leaf) =>
      instruction === 'xgetbv' ? [saved] : [13, leaf === 7 ? features : 0, -1],
    );
  expect([sets(-1, 0xe7), sets(-1, 7), sets(32, 0xe7), sets(-1, 3), sets(0, 7)]).toEqual([
    ['avx512', 'avx2'],
    ['avx2'],
    ['avx2'],
    [],
    [],
  ]);
});
