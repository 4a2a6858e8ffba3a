import type { CsvStyle } from "../../../runtime/formats/csv/encode.js";
import type { FileFormat } from "../files/format.js";
import { TEXT_OPTIONS, type TextOptions } from "../files/options.js";
import { badOption, characterOption } from "../files/text-options.js";
import { COMPRESSION_OPTION, checkCompression, differingColumn, planText } from "../files/writers.js";

export interface CsvOptions extends TextOptions {
  /** A character, or for aligned columns `"spaces"`, or `"gaps"` if their cells have single spaces. */
  readonly separator?: string;
  readonly quote?: string;
  /** The character that makes the next one text, such as a backslash. */
  readonly escape?: string;
  /** Lines that start with this are left out. */
  readonly comment?: string;
  readonly header?: boolean;
  /** Lines to skip before the header. */
  readonly skip?: number;
  /** Lines to skip between the header and the rows, such as units. */
  readonly skipAfterHeader?: number;
  /** Lines to skip at the end. */
  readonly skipFooter?: number;
  /** Each row starts with a field for which the header has no name, as R writes. */
  readonly rowNames?: boolean;
  /** Whether a row without its last fields gets nulls. */
  readonly shortRows?: "pad" | "error";
  /** Drops the spaces around fields. */
  readonly trim?: boolean;
  readonly emptyRows?: "keep" | "skip";
  /** For `write`: makes the file safe and readable in a spreadsheet. */
  readonly spreadsheet?: boolean;
  /** The texts that mean null. */
  readonly nulls?: string | readonly string[];
  /** The decimal mark. */
  readonly decimal?: "." | ",";
  /** A strftime pattern, such as `%d/%m/%Y`. */
  readonly dateFormat?: string;
  /** The time zone of timestamps that name none. */
  readonly tz?: string;
  /** Which instant a local time is when the clocks go back over it. */
  readonly repeatedHour?: "earlier" | "later";
}

/** @internal */
export const csv: FileFormat = {
  name: "csv",
  signature: "csv(path, schema:, separator:, header:, skip:, nulls:, encoding:, decimal:, date_format:, tz:)",
  summary: "Delimited text. The dialect and the types are detected unless options give them.",
  options: {
    ...TEXT_OPTIONS,
    separator: "string",
    quote: "string",
    escape: "string",
    comment: "string",
    header: "bool",
    skip: "count",
    skip_after_header: "count",
    skip_footer: "count",
    row_names: "bool",
    short_rows: ["pad", "error"],
    trim: "bool",
    empty_rows: ["keep", "skip"],
    nulls: "strings",
    decimal: [".", ","],
    date_format: "string",
    tz: "string",
    repeated_hour: ["earlier", "later"],
  },
  extensions: [".csv", ".tsv", ".txt", ".tab", ".psv", ".dat"],
  // Any text can be read as a table.
  fileType: { endings: [".csv", ".tsv"], textStart: /^/ },
  load: async () => (await import("./reader.js")).csvReader,
  writer: {
    options: { ...COMPRESSION_OPTION, separator: "string", header: "bool", spreadsheet: "bool" },
    operator: "writeCsv",
    endings: ["csv", "tsv"],
    alsoWrites: { own: ["psv"], borrowed: ["txt"] },
    checkCompression,
    plan(schema, target) {
      const { location, options } = target;
      const byName = /\.tsv(?:\.\w+)?$/i.test(location) ? "\t" : ",";
      const separator = characterOption("separator", options.separator) ?? byName;
      if (/[": ]/.test(separator))
        throw badOption("a quote, colon or space can't be written as `separator:`", 'use ",", ";", "|" or "\\t"');
      const style: CsvStyle = {
        separator,
        header: options.header !== false,
        spreadsheet: options.spreadsheet === true,
      };
      return planText(schema, target, separator === "\t" ? ".tsv" : ".csv", { style });
    },
    readOptions: ({ options: { header, separator } }) => ({
      header: header !== false,
      ...(separator === undefined ? {} : { separator }),
    }),
    // Text has no types of its own, and its reader widens as far as it must.
    mismatch(old, fresh, { options }) {
      if (options.header !== false) return differingColumn(old, fresh);
      return old.length === fresh.length ? undefined : `${old.length} columns, not ${fresh.length}`;
    },
  },
};
