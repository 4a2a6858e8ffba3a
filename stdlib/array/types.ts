/** The types of results, as far as they are cheap to know. Where NumPy's rules need more, the answer is `DType`. */
import type { Scalar } from "../../compiler/array/promotion.js";
import type { DType } from "../../runtime/array/dtype.js";
import type { NDArray } from "./array.js";

export type Operand = NDArray | Scalar;

export type Float = "float32" | "float64";

export type TypeOf<Value> = Value extends boolean ? "bool" : Value extends bigint ? "int64" : "float64";

type Common<A extends DType, B extends DType> = B extends "float64" | A ? B : DType;

export type Promoted<Type extends DType, Other> = Type extends "float64"
  ? Type
  : Other extends { readonly dtype: infer OtherType extends DType }
    ? Common<Type, OtherType>
    : Type extends Float
      ? Type
      : DType;

export type Floated<Type extends DType> = Type extends Float ? Type : Float;
export type Averaged<Type extends DType> = Type extends Float ? Type : "float64";
export type Summed<Type extends DType> = Type extends Float ? Type : Type extends `uint${string}` ? "uint64" : "int64";
export type Counted<Type extends DType> = Type extends "bool" ? "int8" : Type;
