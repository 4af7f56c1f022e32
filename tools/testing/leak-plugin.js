const yieldsValue = ['CallExpression', 'NewExpression', 'AwaitExpression'];

/** The source ranges of the expressions that can hand a test a tensor. */
function rangesIn(node) {
  // Wrapping would break an optional chain, and vitest finds its `vi.mock` calls by their shape.
  if (node.type === 'ChainExpression') return [node];
  if (node.callee?.object?.name === 'vi') return [];
  const inner = Object.values(node).flatMap((child) => (child instanceof Object ? rangesIn(child) : []));
  return yieldsValue.includes(node.type) ? [node, ...inner] : inner;
}

/** Passes each value that a test's own code receives through `handedToTest` of leak-check.ts. */
export const leakPlugin = {
  name: 'tomokit-leak-check',
  transform(code, file) {
    if (!/\/(packages|apps)\/[^/]+\/test\/.*\.ts$/.test(file)) return;
    const insertions = rangesIn(this.parse(code)).flatMap(({ start, end }) => [
      [start, 'handedToTest('],
      [end, ')'],
    ]);
    for (const [at, text] of insertions.sort(([a], [b]) => b - a)) {
      code = code.slice(0, at) + text + code.slice(at);
    }
    return { code, map: null };
  },
};
