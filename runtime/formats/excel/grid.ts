// The size of a sheet, and the names of its cells. Rows count from 1, as a sheet shows them, and columns from 0.

export const SHEET_ROWS = 1_048_576;
export const SHEET_COLUMNS = 16_384;
/** The digits that a sheet shows of a number, and keeps of one that is typed. */
export const SHEET_DIGITS = 15;

/** A rectangle of cells, with all of its edges. */
export interface Area {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

export const WHOLE_SHEET: Area = { top: 1, bottom: SHEET_ROWS, left: 0, right: SHEET_COLUMNS - 1 };

const LETTER_A = 0x41;

export function columnLetters(column: number): string {
  return (
    (column < 26 ? "" : columnLetters(Math.floor(column / 26) - 1)) + String.fromCharCode(LETTER_A + (column % 26))
  );
}

export function cellName(row: number, column: number): string {
  return columnLetters(column) + row;
}

/** A sheet as messages name it, such as `plan.xlsx[2024]`. */
export function sheetPlace(file: string, sheet: string): string {
  return `${file}[${sheet}]`;
}

const CORNER = String.raw`(?:\$?([A-Z]{1,3}))?(?:\$?(\d{1,7}))?`;
const AREA = new RegExp(`^${CORNER}(?::${CORNER})?$`);

/** Reads `A3:F20`, and gives only the edges that it has: `A3:F`, `B:D`, `3:20` and `A3` lack some. */
export function parseArea(text: string): Partial<Area> | undefined {
  const match = AREA.exec(text.toUpperCase());
  if (!match || !(text.includes(":") || (match[1] && match[2]))) return undefined;
  const columnOf = (letters: string): number =>
    [...letters].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - LETTER_A + 1, 0) - 1;
  const edges = (["left", "top", "right", "bottom"] as const).flatMap((edge, i) =>
    match[i + 1] === undefined ? [] : [[edge, (i % 2 === 0 ? columnOf : Number)(match[i + 1])]],
  );
  const area: Partial<Area> = Object.fromEntries(edges);
  const { top, bottom, left, right } = { ...WHOLE_SHEET, ...area };
  const isSound = top >= 1 && top <= bottom && bottom <= SHEET_ROWS && left <= right && right < SHEET_COLUMNS;
  return isSound && edges.length > 0 ? area : undefined;
}
