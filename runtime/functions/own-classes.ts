import { RunError } from "../errors.js";
import { Table } from "../frame/table.js";
import { parameterServer, predictColumns } from "../ml/entries.js";

/** The classes and functions of tdq that shipped code may name, without a worker loading the whole library. */
export const OWN_CLASSES: Readonly<Record<string, object>> = { RunError, Table, parameterServer, predictColumns };
