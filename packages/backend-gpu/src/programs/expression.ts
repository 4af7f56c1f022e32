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

/** Declares the type of a formula's values, and `Bits` of the same size. */
export const valueTypes = (lanes: 1 | 4): string =>
  lanes === 1 ? 'alias Value = f32; alias Bits = i32;' : 'alias Value = vec4f; alias Bits = vec4i;';

// Drivers may assume that there are no NaNs, which would hide a diverged network. So these test the bits.
export const isNan = (x: string): string => `((bitcast<Bits>(${x}) & Bits(0x7fffffff)) > Bits(0x7f800000))`;
export const relu = (x: string, [value, bits] = ['vec4f', 'vec4i']): string =>
  `select(${x}, ${value}(), bitcast<${bits}>(${x}) <= ${bits}(-0x800000))`;

export const onExpressions: Arithmetic<Expression> = {
  constant: (value) => leaf(`Value(${value})`),
  add: operation((a, b) => `${a} + ${b}`),
  sub: operation((a, b) => `${a} - ${b}`),
  mul: operation((a, b) => `${a} * ${b}`),
  div: operation((a, b) => `${a} / ${b}`),
  min: operation((a, b) => `select(min(${a}, ${b}), ${a}, ${isNan(a)})`),
  max: operation((a, b) => `select(max(${a}, ${b}), ${a}, ${isNan(a)})`),
  abs: operation((a) => `abs(${a})`),
  sqrt: operation((a) => `sqrt(${a})`),
  exp: operation((a) => `exp(${a})`),
  log: operation((a) => `log(${a})`),
  relu: operation((a) => relu(a, ['Value', 'Bits'])),
  gate: operation((a, condition) => `select(Value(), ${a}, ${condition} > Value())`),
};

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
