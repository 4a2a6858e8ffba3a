// A header of several rows, as in `2024` merged above `Q1` and `Q2`. Only merged cells show that there is one.
import type { Area } from "../../../runtime/formats/excel/grid.js";
import type { Field, SheetLine } from "./as-csv.js";

const MAX_HEADER_ROWS = 4;

function isOn(row: number, { top, bottom }: Area): boolean {
  return top <= row && row <= bottom;
}

/** The rows of the header that has the line at `position`. */
function rowsOfHeader(lines: readonly SheetLine[], position: number, merged: readonly Area[]): [number, number] {
  const row = lines[position].top;
  const lineAt = (number: number): SheetLine | undefined => lines.find(({ top }) => top === number);
  const groupsOn = (number: number): Area[] =>
    merged.filter(({ top, left, right }) => top === number && right > left && lineAt(number)?.fields.has(left));
  // A group has names of its own below it.
  const isDivided = ({ bottom, left, right }: Area): boolean =>
    [...(lineAt(bottom + 1)?.fields.keys() ?? [])].filter((column) => column >= left && column <= right).length > 1;
  const tall = merged.filter((area) => isOn(row, area) && area.top >= lines[0].top);
  let top = Math.min(row, ...tall.map((area) => area.top));
  let bottom = Math.max(row, ...tall.map((area) => area.bottom));
  if (top === row && groupsOn(row - 1).filter(isDivided).length > 1) top--;
  if (bottom === row && groupsOn(row).some(isDivided) && namesValues(lineAt(row + 1), lineAt(row + 2))) bottom++;
  // A label can also be merged down the side of a table, so each further row needs a group above it.
  for (let number = top + 1; number <= bottom; number++) {
    if (lineAt(number) && !groupsOn(number - 1).some(isDivided)) return [row, row];
  }
  return [top, bottom];
}

function namesValues(line: SheetLine | undefined, below: SheetLine | undefined): boolean {
  const fields = [...(line?.fields ?? [])];
  return (
    fields.every(([, { isText }]) => isText) && fields.some(([column]) => below?.fields.get(column)?.isText === false)
  );
}

/** The header that has the line at `position`, as one line. A column's name is the texts above it, joined by spaces. */
export function headerAt(
  lines: readonly SheetLine[],
  position: number,
  allMerged: readonly Area[],
  columns: readonly number[],
): SheetLine {
  const row = lines[position].top;
  const isNear = ({ top, bottom }: Area): boolean =>
    bottom - top < MAX_HEADER_ROWS && Math.abs(top - row) < MAX_HEADER_ROWS;
  const merged = allMerged.filter(isNear).slice(0, MAX_HEADER_ROWS * columns.length);
  const [top, bottom] = rowsOfHeader(lines, position, merged);
  const wanted = new Set(columns);
  const fields = new Map<number, Field>();
  for (const line of lines.filter((each) => each.top >= top && each.top <= bottom)) {
    const ends = new Map(merged.filter((area) => area.top === line.top).map(({ left, right }) => [left, right]));
    for (const [first, field] of line.fields) {
      for (let column = first; column <= (ends.get(first) ?? first); column++) {
        if (column > first && line.fields.has(column)) break;
        const above = fields.get(column);
        if (wanted.has(column))
          fields.set(column, above ? { text: `${above.text.trim()} ${field.text.trim()}`, isText: true } : field);
      }
    }
  }
  return { top, bottom, fields };
}
