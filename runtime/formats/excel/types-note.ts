// A sheet that tdq writes starts with a comment that holds its types. Any program that saves the sheet again drops that.
import type { Schema } from "../../vector/types.js";
import { restoreTypes, storeTypes, TYPES_KEY } from "../stored-types.js";

const NOTE = new RegExp(`<!--${TYPES_KEY} ([\\w+/=]+)-->`);

export function typesNote(schema: Schema): string {
  return `<!--${TYPES_KEY} ${Buffer.from(storeTypes(schema)).toString("base64")}-->`;
}

/** Undefined unless the text before a sheet's first tag has such a comment. */
export function notedTypes(prolog: string): Schema | undefined {
  const [, encoded = ""] = NOTE.exec(prolog) ?? [];
  const schema = restoreTypes(Buffer.from(encoded, "base64").toString());
  return schema.length > 0 ? schema : undefined;
}
