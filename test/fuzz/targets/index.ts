import type { Target } from "../trial.js";
import { ARRAY_TARGETS } from "./arrays.js";
import { CODEC_TARGETS } from "./codecs.js";
import { COLUMNAR_TARGETS } from "./columnar.js";
import { DATABASE_TARGETS } from "./databases.js";
import { DELTA_TARGETS } from "./delta.js";
import { LANGUAGE_TARGETS } from "./language.js";
import { RECORD_TARGETS } from "./records.js";
import { TEXT_TARGETS } from "./text.js";
import { TRANSPORT_TARGETS } from "./transport.js";
import { WORKBOOK_TARGETS } from "./workbooks.js";

/** Seeds take these in turn. */
export const TARGETS: readonly (readonly [name: string, target: Target])[] = Object.entries({
  ...TEXT_TARGETS,
  ...COLUMNAR_TARGETS,
  ...DELTA_TARGETS,
  ...CODEC_TARGETS,
  ...LANGUAGE_TARGETS,
  ...ARRAY_TARGETS,
  ...RECORD_TARGETS,
  ...DATABASE_TARGETS,
  ...TRANSPORT_TARGETS,
  ...WORKBOOK_TARGETS,
});
