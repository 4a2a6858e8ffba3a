import { RunError } from "../errors.js";
import { Table } from "../frame/table.js";

/** The classes of tdq that users' functions may name, without a worker loading the whole library. */
export const OWN_CLASSES: Readonly<Record<string, object>> = { RunError, Table };
