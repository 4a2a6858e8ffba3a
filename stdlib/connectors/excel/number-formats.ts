// Only its number format tells a time from a number.
import { CLOCK, DAY, ELAPSED, type FormatKind, FRACTION, INSTANT } from "../../../runtime/formats/excel/read/cell.js";
import type { Archive } from "./archive.js";

/** The formats that a workbook needn't spell out, by their ranges of ids. Those from 27 to 36 and from 50 on are Asian. */
const BUILT_IN: readonly (readonly [first: number, last: number, kind: FormatKind])[] = [
  [14, 17, DAY],
  [18, 21, CLOCK],
  [22, 22, INSTANT],
  [32, 33, CLOCK],
  [27, 36, DAY],
  [46, 46, ELAPSED],
  [45, 47, CLOCK],
  [50, 58, DAY],
  [71, 74, DAY],
  [77, 77, INSTANT],
  [79, 79, ELAPSED],
  [75, 80, CLOCK],
  [81, 81, DAY],
];

/** Sixteen times Excel's own limit. */
const MAX_STYLES = 1 << 20;
/** Excel's own limit. */
const MAX_CODE_LENGTH = 255;
/** Quoted and escaped text, padding, and colours, conditions and locales. */
const DECORATION = /"[^"]*"|[\\_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]/g;

export function kindOfFormat(code: string): FormatKind {
  const [section] = code.slice(0, MAX_CODE_LENGTH).toLowerCase().replace(DECORATION, "").split(";");
  if (/\[[hms]+\]/.test(section)) return ELAPSED;
  // Beside a number's digits, letters are a unit that lacks its quotes.
  if (/[0#?@]|general|standard|boolean/.test(section.replace(/s[.,]0+/, "s"))) return FRACTION;
  const letters = section.replace(/am\/pm|a\/p/, "h");
  if (/[hs]/.test(letters)) return /[dy]|mmm/.test(letters) ? INSTANT : CLOCK;
  return /[dmy]/.test(letters) ? DAY : FRACTION;
}

/** For each style that cells can have, what its format makes of a number. */
export async function readFormats(archive: Archive, styles: string): Promise<FormatKind[]> {
  const custom = new Map<number, FormatKind>();
  const ids: number[] = [];
  await archive.visit(styles, ({ name, parent, attributes: { numFmtId = "0", formatCode = "" } }) => {
    if (name === "numFmt" && parent === "numFmts") custom.set(Number(numFmtId), kindOfFormat(formatCode));
    else if (name === "xf" && parent === "cellXfs") ids.push(Number(numFmtId));
    if (ids.length > MAX_STYLES) throw new Error(`it has more styles than the limit of ${MAX_STYLES}`);
  });
  return ids.map(
    (id) => custom.get(id) ?? BUILT_IN.find(([first, last]) => id >= first && id <= last)?.[2] ?? FRACTION,
  );
}
