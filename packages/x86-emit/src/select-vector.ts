// Instruction selection for vector steps. RAX and the mask register K1 are reserved as scratch registers.
import { type Assembler, RAX, type VectorForm } from './assembler.js';
import { frame, inFrame } from './frame.js';
import type { Step, StepName } from './lower.js';
import { addressOf } from './select-general.js';

const K1 = 1;

const inOrder: Partial<Record<StepName, VectorForm>> = {
  'vec.add': 'vaddps',
  'vec.sub': 'vsubps',
  'vec.mul': 'vmulps',
  'vec.div': 'vdivps',
  'vec.and': 'vandps',
  'vec.or': 'vorps',
  'vec.xor': 'vxorps',
  'vec.intAdd': 'vpaddd',
  'vec.intSub': 'vpsubd',
  'vec.intMul': 'vpmulld',
};
const swapped: Partial<Record<StepName, VectorForm>> = {
  'vec.atMost': 'vminps',
  'vec.atLeast': 'vmaxps',
  'vec.andNot': 'vandnps',
};
const unary: Partial<Record<StepName, [VectorForm, immediate?: number]>> = {
  'vec.sqrt': ['vsqrtps'],
  'vec.truncate': ['vcvttps2dq'],
  'vec.intToFloat': ['vcvtdq2ps'],
  'vec.round': ['vroundps', 8],
  'vec.floor': ['vroundps', 9],
};
const predicates: Partial<Record<StepName, number>> = {
  'vec.equals': 0,
  'vec.below': 0x11,
  'vec.above': 0x1e,
};

/** As `selectGeneral`. `lanes` are the result's, or else those of the last operand. */
export function selectVector(code: Assembler, step: Step, to: number, from: number[], lanes: number): void {
  const { name, index } = step;
  const [a, b, c] = from;
  if (name in inOrder) return code.vector(inOrder[name]!, lanes, to, a, b);
  if (name in swapped) return code.vector(swapped[name]!, lanes, to, b, a);
  if (name in unary) return code.vector(unary[name]![0], lanes, to, 0, a, unary[name]![1]);
  if (name in predicates) {
    code.vector('vcmpps', lanes, code.evex ? K1 : to, a, b, predicates[name]);
    return code.evex ? code.vector('vpmovm2d', lanes, to, 0, K1) : undefined;
  }
  switch (name) {
    case 'copy':
      return to === a ? undefined : code.vector('vmovups', lanes, to, 0, a);
    case 'vec.mulAdd':
      if (to !== c && (to === a || to === b))
        return code.vector('vfmadd213ps', lanes, to, to === a ? b : a, c);
      if (to !== c) code.vector('vmovups', lanes, to, 0, c);
      return code.vector('vfmadd231ps', lanes, to, a, b);
    case 'vec.choose':
      if (!code.evex) return code.vector('vblendvps', lanes, to, b, a, c << 4);
      code.vector('vpmovd2m', lanes, K1, 0, c);
      return code.vector('vblendmps', lanes, to, b, a, undefined, K1);
    case 'vec.intShiftLeft':
    case 'vec.intShiftRight':
      return code.vector('vpshift', lanes, name === 'vec.intShiftLeft' ? 6 : 4, to, a, index);

    case 'vec.ofInt':
      code.vector('vmovd', 4, to, 0, a);
      return code.vector('vbroadcastss', lanes, to, 0, to);
    case 'vec.spread':
      if (index) code.vector('vpermilps', 4, to, 0, a, index);
      return code.vector('vbroadcastss', lanes, to, 0, index ? to : a);
    case 'vec.quarter':
      return code.vector('vextractf128', index > 1 ? 16 : 8, a, 0, to, index);
    case 'vec.withQuarter':
      return code.vector('vinsertf128', lanes, to, a, b, index);
    case 'stash':
      return code.vector('vmovupsStore', lanes, a, 0, inFrame(frame.stash));

    case 'vec.load':
      return code.vector('vmovups', lanes, to, 0, addressOf(a, step));
    case 'vec.loadSplat':
      return code.vector('vbroadcastss', lanes, to, 0, addressOf(a, step));
    case 'vec.loadLane':
      return code.vector('vinsertps', 4, to, b, addressOf(a, step), index << 4);
    case 'vec.storeLane':
      return code.vector('vextractps', 4, b, 0, addressOf(a, step), index);
    case 'vec.store':
      if ([4, 8, 16].includes(index)) return code.vector('vmovupsStore', index, b, 0, addressOf(a, step));
      code.general('movImmediate', 0, RAX, 2 ** index - 1);
      code.vector('kmovw', 4, K1, 0, RAX);
      return code.vector('vmovupsStore', 16, b, 0, addressOf(a, step), undefined, K1);
  }
  throw new Error(`x86 has no form of ${name}`);
}
