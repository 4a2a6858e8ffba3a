// An expression written twice, in tdq and in DuckDB's SQL.
import type { Choices } from "../support/choices.js";

const SQL_TYPES = {
  bool: "BOOLEAN",
  int: "BIGINT",
  int64: "BIGINT",
  float: "DOUBLE",
  decimal: "DECIMAL",
  string: "VARCHAR",
  bytes: "BLOB",
  date: "DATE",
  timestamp: "TIMESTAMP",
  "timestamp(9)": "TIMESTAMP_NS",
  time: "TIME",
  duration: "INTERVAL",
  list: "BIGINT[]",
  record: "STRUCT(a BIGINT, b VARCHAR)",
} as const;

export type Kind = keyof typeof SQL_TYPES;
export const KINDS = Object.keys(SQL_TYPES) as Kind[];

export interface Term {
  readonly kind: Kind;
  readonly tdq: string;
  readonly sql: string;
  /** The greatest magnitude of a finite number, so that pipelines overflow only where they mean to. */
  readonly bound: number;
  readonly scale: number;
  /**
   * Present if its last bits depend on the order of a float sum, so that nothing may branch on it. It is the greatest
   * magnitude that the sum can reach on its way.
   */
  readonly fuzzy?: number;
  /** Constants that are worth comparing it with, if it is a table's column. */
  readonly typical?: (choices: Choices) => Term | undefined;
}

export const MAX_INT = Number.MAX_SAFE_INTEGER;
/** Under these, any two decimals fit one type. */
export const MAX_DECIMAL = 1e27;
export const MAX_SCALE = 10;

export function sqlType(kind: Kind, scale = 0): string {
  return kind === "decimal" ? `DECIMAL(38, ${scale})` : SQL_TYPES[kind];
}

export function term(kind: Kind, tdq: string, sql: string, bound = Number.POSITIVE_INFINITY, scale = 0): Term {
  return { kind, tdq, sql: `(${sql})::${sqlType(kind, scale)}`, bound, scale };
}

/** A column that holds what a term gives. */
export function named(name: string, like: Term): Term {
  return { ...like, tdq: name, sql: name };
}

/** A column that holds what either term gives. */
export function merged(name: string, a: Term, b: Term): Term {
  return { ...named(name, a), bound: Math.max(a.bound, b.bound), scale: Math.max(a.scale, b.scale) };
}
