// The matrix product with fused multiply-adds, for engines that have relaxed SIMD.
import { multiply } from "./shared/tiles";

export { packLeft, packRight } from "./shared/pack";
export { staged, sums } from "./shared/tiles";

export function float64(rows: i32, columns: i32, depth: i32): void {
  multiply<f64>(rows, columns, depth, true);
}

export function float32(rows: i32, columns: i32, depth: i32): void {
  multiply<f32>(rows, columns, depth, true);
}
