/** Values in PostgreSQL's spelling, which is the same under any `DateStyle`, `IntervalStyle` and time zone. */
import { RunError } from "../../../runtime/errors.js";
import type { DataType } from "../../../runtime/vector/types.js";
import type { Exact, Value } from "../../../runtime/vector/value.js";
import type { Duration } from "../../../runtime/vector/values/duration.js";
import { formatValue } from "../../../runtime/vector/values/text.js";
import { isSendable } from "../sql/names.js";
import type { PostgresColumn } from "./types.js";

/** ISO 8601 has a year 0 and signs, where PostgreSQL counts years BC. */
function spelledDate(iso: string): string {
  const [, digits, rest] = /^([+-]?\d+)(.*)$/.exec(iso) as RegExpExecArray;
  const year = Number(digits);
  const time = rest.replace("T", " ").replace("Z", "+00");
  return String(year > 0 ? year : 1 - year).padStart(4, "0") + time + (year > 0 ? "" : " BC");
}

/** The text that the server reads as this value. */
export function spelled(type: DataType, value: Value): string | null {
  if (value === null) return null;
  switch (type.kind) {
    case "date":
    case "timestamp":
    case "timestamp(9)":
      return spelledDate(formatValue(type, value));
    case "bytes":
      return `\\x${Buffer.from(value as Uint8Array).toString("hex")}`;
    case "duration": {
      const signed = (part: Exact): string => (part < 0 ? `${part}` : `+${part}`);
      const [months, days, micros] = (value as Duration).map(signed);
      return `${months} months ${days} days ${micros} microseconds`;
    }
    case "list": {
      const items = (value as readonly Value[]).map((item) => {
        const text = spelled(type.item, item);
        return text === null || type.item.kind === "list" ? (text ?? "NULL") : `"${text.replace(/["\\]/g, "\\$&")}"`;
      });
      return `{${items.join(",")}}`;
    }
    default:
      return formatValue(type, value);
  }
}

/** It means the same whether or not `standard_conforming_strings` is on. */
function quoted(text: string): string {
  return `${text.includes("\\") ? "E" : ""}'${text.replace(/['\\]/g, "$&$&")}'`;
}

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** `COPY` takes no parameters, so a constant is written out. Text in quotes takes the type of the column that it meets. */
export function constantSql(type: DataType, value: Value, column: PostgresColumn): string | undefined {
  const text = spelled(type, value) as string;
  switch (type.kind) {
    case "bool":
    case "int":
    case "int64":
    case "decimal":
      return text;
    case "float":
      return `${quoted(text)}::float8`;
    case "string":
      return (column.isUuid ? UUID.test(text) : isSendable(text)) ? quoted(text) : undefined;
    case "date":
    case "timestamp":
      // Distant years are out of the server's range.
      if (!/^\d{4}-.*\d$/.test(text)) return undefined;
      return type.kind === column.type.kind ? quoted(text) : `${quoted(text)}::timestamp`;
    case "time":
    case "bytes":
      return quoted(text);
    default:
      return undefined;
  }
}

/** The longest name, in bytes. The server would cut a longer one short. */
const NAME_BYTES = 63;

export function isName(name: string): boolean {
  return name !== "" && Buffer.byteLength(name) <= NAME_BYTES;
}

export function checkName(name: string): void {
  if (isName(name)) return;
  throw new RunError("bad-option", `PostgreSQL allows no name ${JSON.stringify(name)}`, {
    hint: `a name has 1 to ${NAME_BYTES} bytes`,
  });
}
