import type { Arithmetic } from '@tomokit/ops3d/kernels';

/** A step of a formula: WGSL of the type `Value`, from the names of its operands. */
export interface Expression {
  readonly code: (...operands: string[]) => string;
  readonly operands: readonly Expression[];
}

export const leaf = (code: string): Expression => ({ code: () => code, operands: [] });

const operation =
  (code: Expression['code']) =>
  (...operands: Expression[]): Expression => ({ code, operands });

// WGSL's own min and max drop a NaN, which would hide a diverged network.
export const onExpressions: Arithmetic<Expression> = {
  constant: (value) => leaf(`Value(${value})`),
  add: operation((a, b) => `${a} + ${b}`),
  sub: operation((a, b) => `${a} - ${b}`),
  mul: operation((a, b) => `${a} * ${b}`),
  div: operation((a, b) => `${a} / ${b}`),
  min: operation((a, b) => `select(${a}, ${b}, ${b} < ${a})`),
  max: operation((a, b) => `select(${a}, ${b}, ${b} > ${a})`),
  abs: operation((a) => `abs(${a})`),
  sqrt: operation((a) => `sqrt(${a})`),
  exp: operation((a) => `exp(${a})`),
  log: operation((a) => `log(${a})`),
  relu: operation((a) => `select(${a}, Value(), ${a} < Value())`),
  gate: operation((a, condition) => `select(Value(), ${a}, ${condition} > Value())`),
};

export const relu = (vector: string): string => `select(${vector}, vec4f(), ${vector} < vec4f())`;

/** Statements that compute each shared step once, and then `use` each result by its name. */
export function evaluate(results: readonly Expression[], use: (name: string, i: number) => string): string {
  const names = new Map<Expression, string>();
  const lines: string[] = [];
  function nameOf(expression: Expression): string {
    if (!names.has(expression)) {
      const code = expression.code(...expression.operands.map(nameOf));
      names.set(expression, `step${names.size}`);
      lines.push(`let ${names.get(expression)} = ${code};`);
    }
    return names.get(expression)!;
  }
  const uses = results.map((result, i) => use(nameOf(result), i));
  return [...lines, ...uses].join('\n');
}
