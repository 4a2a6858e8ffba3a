// A Delta table's log and its deletion vectors. Its Parquet files are damaged as any others are.
import { join } from "node:path";
import {
  add,
  dataFile,
  field,
  inlineVector,
  linesOf,
  logName,
  metaData,
  protocol,
  storedVector,
  struct,
  vectorBytes,
} from "../../stdlib/connectors/delta/tables.js";
import type { Choices } from "../../support/choices.js";
import { alterJson, edit, editText, overwrite } from "../mutate.js";
import { resultOf } from "../results.js";
import type { Target, Trial, Workshop } from "../trial.js";

const ROWS = 70_000;
const FIELDS = [
  field("id", "long", "c1", 1),
  field("text", "string", "c2", 2),
  field("at", "timestamp", "c3", 3),
  field("price", "decimal(9,2)", "c4", 4),
  field(
    "map",
    { type: "map", keyType: "string", valueType: struct(field("x", { type: "array", elementType: "float" }, "c6", 6)) },
    "c5",
    5,
  ),
];
const BOUNDS = { c1: 5, c2: "text", c3: "2024-01-01T00:00:00.000Z", c4: 1.5 };
const STATISTICS = { numRecords: ROWS, minValues: BOUNDS, maxValues: BOUNDS, nullCount: { c1: 0 } };
const QUERIES = [
  "",
  "| filter(id > 4 or price < 1)",
  '| filter(text == "text" and at is not null)',
  "| agg(n = count())",
];
const TOKENS = ["/", "%", "%00", "\u0000", "..", ":", "e9", "-", "."];

/** Lists, a bitset, and the runs that tdq doesn't write. */
const VECTORS: readonly (readonly [bytes: Uint8Array, count: number])[] = [
  [vectorBytes([1, 5, 66_000]), 3],
  [vectorBytes(Array.from({ length: 5000 }, (_, i) => 2 * i)), 5000],
  [Buffer.from("d1d339640100000000000000000000003b300000010000030002000100020006000000", "hex"), 4],
];

let data: Uint8Array | undefined;

function reading(choices: Choices, workshop: Workshop, files: Record<string, Uint8Array | string>): Trial {
  data ??= dataFile({ c1: Array.from({ length: ROWS }, (_, i) => i), c2: new Array(ROWS).fill("text") }, 30_000);
  for (const [name, content] of Object.entries({ "a.parquet": data, ...files })) workshop.put(`table/${name}`, content);
  const program = `from delta(${JSON.stringify(join(workshop.folder, "table"))}) ${choices.pick(QUERIES)}`;
  const input = [program, ...Object.values(files).map((content) => Buffer.from(content).toString("latin1"))];
  return { input, read: () => resultOf(program) };
}

/** One of the actions is damaged, or the JSON that is inside one. */
const logs: Target = async (choices, workshop) => {
  const place = choices.pick(["action", "action", "schema", "statistics", "texts"] as const);
  const json = (sound: unknown, own: typeof place): string =>
    own === place ? String(alterJson(choices, sound)) : JSON.stringify(sound);
  const text = (sound: string): string =>
    place === "texts" && choices.oneIn(3) ? editText(choices, sound, TOKENS) : sound;
  const { name, content, deletionVector } = storedVector(...VECTORS[0]);
  const vector = choices.pick([deletionVector, inlineVector(...VECTORS[0])]);
  const partitionColumns = choices.pick([[], ["at", "price"]]);
  const actions = [
    protocol("columnMapping", "deletionVectors"),
    {
      metaData: {
        ...metaData([], partitionColumns, choices.pick(["name", "name", "id"])).metaData,
        schemaString: json(struct(...FIELDS), "schema"),
      },
    },
    add(text("a.parquet"), {
      stats: json(STATISTICS, "statistics"),
      partitionValues: { c3: text("2024-01-01 00:00:00"), c4: text("1.50") },
      deletionVector: { ...vector, pathOrInlineDv: text(vector.pathOrInlineDv) },
    }),
    { remove: { path: "b.parquet", deletionVector } },
  ];
  const damaged = choices.below(actions.length);
  const lines = actions.map((action, i) => (i === damaged ? json(action, "action") : JSON.stringify(action)));
  const log = choices.pick([logName(0), logName(3, "checkpoint.0a.json")]);
  return reading(choices, workshop, { [log]: lines.join("\n"), [name]: content });
};

/** Mostly below the checksum. */
const vectors: Target = async (choices, workshop) => {
  const [sound, count] = choices.pick(VECTORS);
  const bytes = choices.oneIn(4) ? edit(choices, sound) : overwrite(choices, sound, 0, Math.min(sound.length, 60));
  const { name, content, deletionVector } = storedVector(bytes, count);
  const actions = [
    protocol("deletionVectors", "columnMapping"),
    metaData(FIELDS, [], "name"),
    add("a.parquet", { deletionVector }),
  ];
  return reading(choices, workshop, {
    [logName(0)]: linesOf(actions),
    [name]: choices.oneIn(8) ? edit(choices, content) : content,
  });
};

export const DELTA_TARGETS: Readonly<Record<string, Target>> = { "Delta logs": logs, "deletion vectors": vectors };
