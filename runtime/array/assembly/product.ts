// The matrix product in plain SIMD, which every engine has.
import { multiply } from "./shared/tiles";

export { packLeft, packRight } from "./shared/pack";
export { staged, sums } from "./shared/tiles";

export function float64(rows: i32, columns: i32, depth: i32): void {
  multiply<f64>(rows, columns, depth, false);
}

export function float32(rows: i32, columns: i32, depth: i32): void {
  multiply<f32>(rows, columns, depth, false);
}
