/** In generated code an element is always a value of its type: wrapped if an integer, rounded if a float32. */
import { type DType, isBig, isFloat } from "../../../runtime/array/dtype.js";
import type { passSupport } from "../../../runtime/array/support.js";
import type { CodeWriter } from "../../codegen/code.js";
import type { Generate } from "../node.js";

const WRAPS: Readonly<Record<DType, (value: string) => string>> = {
  bool: (value) => `${value} ? 1 : 0`,
  int8: (value) => `(${value}) << 24 >> 24`,
  int16: (value) => `(${value}) << 16 >> 16`,
  int32: (value) => `(${value}) | 0`,
  int64: (value) => `BigInt.asIntN(64, ${value})`,
  uint8: (value) => `(${value}) & 0xff`,
  uint16: (value) => `(${value}) & 0xffff`,
  uint32: (value) => `(${value}) >>> 0`,
  uint64: (value) => `BigInt.asUintN(64, ${value})`,
  float32: (value) => `Math.fround(${value})`,
  float64: (value) => value,
};

export function wrap(dtype: DType, value: string): string {
  return WRAPS[dtype](value);
}

export function call(code: CodeWriter, name: keyof typeof passSupport, ...args: string[]): string {
  return `${code.support(name)}(${args.join(", ")})`;
}

/** A value in the form that `wrap` takes for another type. */
export function convert(code: CodeWriter, value: string, from: DType, to: DType): string {
  if (to === "bool") return `${value} != 0`;
  if (isBig(from) === isBig(to)) return value;
  if (isBig(to)) return isFloat(from) ? call(code, "truncateToBig", value) : `BigInt(${value})`;
  return isFloat(to) ? `Number(${value})` : `Number(BigInt.asIntN(32, ${value}))`;
}

/** `constant` declares a variable for a value. */
export function generatedValue(
  code: CodeWriter,
  { recipe, dtype }: Generate,
  position: string,
  constant: (stem: string, value: number | bigint) => string,
): string {
  if (recipe.kind === "constant") return constant("scalar", recipe.value);
  const fromFloat = (value: string): string => wrap(dtype, convert(code, value, "float64", dtype));
  if (recipe.kind === "linear") {
    const [start, step] = [constant("start", recipe.start), constant("step", recipe.step)];
    if (typeof recipe.start === "bigint") return wrap(dtype, `${start} + BigInt(${position}) * ${step}`);
    const value = `${start} + ${position} * ${step}`;
    if (!recipe.end) return fromFloat(value);
    const [last, end] = [constant("last", recipe.end.position), constant("end", recipe.end.value)];
    return fromFloat(`${position} === ${last} ? ${end} : ${value}`);
  }
  const seed = recipe.seed.map((word) => `${constant("seed", word)} | 0`);
  const draw = call(code, recipe.kind === "normal" ? "normalAt" : "randomAt", position, ...seed);
  const [shift, scale] = [constant("shift", recipe.shift), constant("scale", recipe.scale)];
  if (!isFloat(dtype)) return fromFloat(`${shift} + Math.floor(${draw} * ${scale})`);
  // Rounding a draw to float32 could give 1.
  const isCut = dtype === "float32" && recipe.kind === "uniform";
  return fromFloat(`${shift} + ${isCut ? `Math.floor(${draw} * 2 ** 24) / 2 ** 24` : draw} * ${scale}`);
}
