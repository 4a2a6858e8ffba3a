/** How tdq's types travel to and from PostgreSQL. */
import type { DataType, Field } from "../../vector/types.js";

/** PostgreSQL counts from 2000-01-01. */
export const EPOCH_DAYS = 10_957n;
export const EPOCH_MICROS = EPOCH_DAYS * 86_400_000_000n;

/** A column as it is received. Its type says how its cells are laid out. */
export interface WireColumn extends Field {
  /** Its strings come as 16 bytes each. */
  readonly isUuid?: boolean;
}

type Builtin = readonly [name: string, oid: number];

const TEXT: Builtin = ["text", 25];
const BIGINT: Builtin = ["bigint", 20];
const INSTANT: Builtin = ["timestamp with time zone", 1184];
const JSONB: Builtin = ["jsonb", 3802];

const SENT_AS: Readonly<Record<DataType["kind"], Builtin>> = {
  null: TEXT,
  bool: ["boolean", 16],
  int: BIGINT,
  int64: BIGINT,
  float: ["double precision", 701],
  decimal: ["numeric", 1700],
  string: TEXT,
  bytes: ["bytea", 17],
  date: ["date", 1082],
  timestamp: INSTANT,
  "timestamp(9)": INSTANT,
  time: ["time without time zone", 1083],
  duration: ["interval", 1186],
  list: JSONB,
  record: JSONB,
};

/** The type of the items, if a value is sent as an array. Those must be rectangular, so a list of lists goes as JSON. */
export function arrayItemOf(type: DataType): DataType | undefined {
  return type.kind === "list" && SENT_AS[type.item.kind] !== JSONB ? type.item : undefined;
}

export function oidOf(type: DataType): number {
  return SENT_AS[type.kind][1];
}

/** The type that a value is sent as, in SQL. */
export function sqlTypeOf(type: DataType): string {
  const item = arrayItemOf(type);
  if (item) return `${sqlTypeOf(item)}[]`;
  return type.kind === "decimal" ? `numeric(${type.precision},${type.scale})` : SENT_AS[type.kind][0];
}
