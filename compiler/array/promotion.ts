/** NumPy's rules for the type of a result. */
import { type DType, isFloat, isUnsigned, widthOf } from "../../runtime/array/dtype.js";

export type Scalar = number | bigint | boolean;

/** The smallest type that holds the values of both. */
export function promote(a: DType, b: DType): DType {
  if (a === b || b === "bool") return a;
  if (a === "bool") return b;
  if (isFloat(a) || isFloat(b)) return floatFor(a) === floatFor(b) ? floatFor(a) : "float64";
  if (isUnsigned(a) === isUnsigned(b)) return widthOf(a) > widthOf(b) ? a : b;
  const [unsigned, signed] = isUnsigned(a) ? [a, b] : [b, a];
  const width = Math.max(2 * widthOf(unsigned), widthOf(signed));
  return width > 8 ? "float64" : (`int${8 * width}` as DType);
}

/** A plain value takes the type of an array of its kind. A whole number counts as an integer. */
export function promoteScalar(dtype: DType, value: Scalar): DType {
  if (typeof value === "boolean" || isFloat(dtype)) return dtype;
  if (typeof value === "number" && !Number.isSafeInteger(value)) return "float64";
  return dtype === "bool" ? "int64" : dtype;
}

/** The type of a plain value that meets no array. */
export function scalarType(value: Scalar): DType {
  return typeof value === "boolean" ? "bool" : typeof value === "bigint" ? "int64" : "float64";
}

/** The smallest float type for a type's values. */
export function floatFor(dtype: DType): DType {
  return dtype === "float32" || widthOf(dtype) <= 2 ? "float32" : "float64";
}

/** The type of a quotient or a mean. */
export function quotientType(dtype: DType): DType {
  return isFloat(dtype) ? dtype : "float64";
}

export function sumType(dtype: DType): DType {
  return isFloat(dtype) ? dtype : isUnsigned(dtype) ? "uint64" : "int64";
}
