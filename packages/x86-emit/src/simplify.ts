import type { Lowered, Step } from './lower.js';

/** Removes dead steps, and merges a step into the next copy or branch if nothing else reads its result. */
export function simplify({ steps, widths }: Lowered): Step[] {
  const [reads, writes] = [new Int32Array(widths.length), new Int32Array(widths.length)];
  for (const { result, operands } of steps) {
    if (result >= 0) writes[result]++;
    for (const operand of operands) reads[operand]++;
  }
  const kept: Step[] = [];
  for (const step of steps.toReversed()) {
    const { result } = step;
    if (result >= 0 && reads[result] === 0) {
      for (const operand of step.operands) reads[operand]--;
      continue;
    }
    const next = kept.at(-1);
    const feedsNext = next?.operands[0] === result && reads[result] === 1 && writes[result] === 1;
    if (feedsNext && next.name === 'copy' && widths[next.result] === widths[result]) {
      step.result = kept.pop()!.result;
    } else if (feedsNext && step.name === 'int.below' && (next.name === 'if' || next.name === 'while')) {
      Object.assign(step, { name: `${kept.pop()!.name}Below`, result: -1 });
    }
    kept.push(step);
  }
  return kept.reverse();
}
