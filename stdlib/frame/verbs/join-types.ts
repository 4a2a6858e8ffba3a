import type { Columns, Input } from "../expression/types.js";
import type { Duration, Numeric } from "../value-types.js";
import type { ColumnName, Nullable, Settled, Without } from "./row-types.js";

export type JoinKind = "inner" | "left" | "right" | "full" | "semi" | "anti" | "cross";

export type SharedName<Left, Right> = ColumnName<Left> & ColumnName<Right>;

export interface JoinOptions<Left, Right, Key, How, Suffix, Indicator> {
  /** Columns that both sides have, each merged into one; or any condition, which keeps both sides' columns. */
  readonly on?: Key | readonly Key[] | ((left: Columns<Left>, right: Columns<Right>) => Input<boolean>);
  readonly how?: How;
  /** Added to a right column's name when the left has one like it. Without it, such a clash is an error. */
  readonly suffix?: Suffix;
  /** Fails the run if a side marked `1` repeats a key. */
  readonly validate?: "1:1" | "1:m" | "m:1" | "m:m";
  /** A new column that says which sides each row came from. */
  readonly indicator?: Indicator;
  /** Overrides the planner's choice to send one side whole to every task. */
  readonly broadcast?: boolean;
}

export interface AsofOptions<On, By, Suffix> {
  /** The column whose nearest value is looked for. */
  readonly on: On;
  /** Columns that must be equal. */
  readonly by?: By | readonly By[];
  readonly direction?: "backward" | "forward" | "nearest";
  readonly tolerance?: Input<Numeric | Duration>;
  readonly suffix?: Suffix;
}

type Suffixed<Right, Taken, Suffix extends string> = {
  [Name in keyof Right as Name extends Taken & string ? `${Name}${Suffix}` : Name]: Right[Name];
};

type OuterIf<Row, How, Kinds> = [Extract<How, Kinds>] extends [never] ? Row : Nullable<Row>;

type KnownNames<Row> = string extends keyof Row ? never : keyof Row;

export type Joined<Left, Right, Key extends string, How, Suffix extends string, Indicator extends string> = [
  How,
] extends ["semi" | "anti"]
  ? Left
  : Settled<
      OuterIf<Without<Left, Key>, How, "right" | "full"> & {
        [Name in Key]: Left[Name & keyof Left] | Right[Name & keyof Right];
      } & OuterIf<Suffixed<Without<Right, Key>, KnownNames<Left>, Suffix>, How, "left" | "full"> & {
          [Name in Indicator]: string;
        }
    >;
