/** Checks the actions of a log, which come as JSON from a commit, and as the like from a checkpoint. */

import { badLog } from "./errors.js";

export interface Protocol {
  readonly readerVersion: number;
  readonly readerFeatures: readonly string[];
}

export interface Metadata {
  readonly provider: string;
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: TextMap;
}

export interface VectorDescriptor {
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset: number | undefined;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

/** A data file, less the rows of its deletion vector. */
export interface LogicalFile {
  /** A URI. */
  readonly path: string;
  readonly deletionVector: VectorDescriptor | undefined;
}

export interface AddedFile extends LogicalFile {
  readonly size: number;
  readonly modificationTime: number;
  /** By physical name. */
  readonly partitionValues: TextMap;
  /** JSON, which is parsed only if a filter asks. */
  readonly stats: string | undefined;
}

/** What one file of the log says that matters to a reader. Its actions have no order. */
export interface Actions {
  protocol?: Protocol;
  metadata?: Metadata;
  readonly adds: AddedFile[];
  readonly removes: LogicalFile[];
  /** The URIs of a checkpoint's further files. */
  readonly sidecars: string[];
}

type TextMap = ReadonlyMap<string, string | null>;

export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(data: unknown): data is JsonObject {
  return typeof data === "object" && data !== null && !Array.isArray(data);
}

/** The members of an object of the log. One that is null counts as absent. */
export class Members {
  private readonly object: JsonObject;

  /** `what` names the object, and `place` where it is. */
  constructor(
    data: unknown,
    private readonly what: string,
    private readonly place: string,
  ) {
    if (!isObject(data)) throw badLog(place, `${what} isn't an object`);
    this.object = data;
  }

  get(name: string): unknown {
    return this.object[name] ?? undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  members(name: string): Members | undefined {
    return this.has(name) ? new Members(this.get(name), `\`${name}\``, this.place) : undefined;
  }

  text(name: string): string {
    const value = this.get(name);
    return typeof value === "string" ? value : this.refuse(name, "text");
  }

  count(name: string): number {
    const value = this.get(name) as number;
    return Number.isSafeInteger(value) && value >= 0 ? value : this.refuse(name, "a count");
  }

  list(name: string): readonly unknown[] {
    const value = this.get(name);
    return Array.isArray(value) ? value : this.refuse(name, "a list");
  }

  texts(name: string): readonly string[] {
    const items = this.list(name);
    return items.every((item) => typeof item === "string") ? items : this.refuse(name, "a list of texts");
  }

  /** A checkpoint has a map as a list of entries. */
  textMap(name: string): TextMap {
    const value = this.get(name) ?? [];
    const pairOf = (entry: unknown): unknown[] => (isObject(entry) ? [entry.key, entry.value] : []);
    const pairs = isObject(value) ? Object.entries(value) : [value].flat().map(pairOf);
    const isSound = pairs.every(
      ([key, text]) => typeof key === "string" && (text === null || typeof text === "string"),
    );
    return isSound ? new Map(pairs as [string, string | null][]) : this.refuse(name, "a map of texts");
  }

  private refuse(name: string, kind: string): never {
    throw badLog(this.place, `\`${name}\` of ${this.what} ${this.has(name) ? `isn't ${kind}` : "is missing"}`);
  }
}

/** Adds what a line of a commit or a row of a checkpoint says. Other kinds of action are for writers. */
export function takeAction(actions: Actions, data: unknown, place: string): void {
  const row = new Members(data, "an action", place);
  const [protocol, metadata, add, remove, sidecar] = ["protocol", "metaData", "add", "remove", "sidecar"].map((kind) =>
    row.members(kind),
  );
  if (protocol) actions.protocol = protocolOf(protocol);
  if (metadata) actions.metadata = metadataOf(metadata);
  if (add) actions.adds.push(addedFileOf(add));
  if (remove) actions.removes.push(logicalFileOf(remove));
  if (sidecar) actions.sidecars.push(sidecar.text("path"));
}

function protocolOf(action: Members): Protocol {
  const readerVersion = action.count("minReaderVersion");
  return { readerVersion, readerFeatures: action.has("readerFeatures") ? action.texts("readerFeatures") : [] };
}

function metadataOf(action: Members): Metadata {
  return {
    provider: action.members("format")?.text("provider") ?? "parquet",
    // A table can be made before it has columns, and a later version then gives them.
    schemaString: action.has("schemaString") ? action.text("schemaString") : "",
    partitionColumns: action.texts("partitionColumns"),
    configuration: action.textMap("configuration"),
  };
}

function logicalFileOf(action: Members): LogicalFile {
  const vector = action.members("deletionVector");
  const deletionVector = vector && {
    storageType: vector.text("storageType"),
    pathOrInlineDv: vector.text("pathOrInlineDv"),
    offset: vector.has("offset") ? vector.count("offset") : undefined,
    sizeInBytes: vector.count("sizeInBytes"),
    cardinality: vector.count("cardinality"),
  };
  return { path: action.text("path"), deletionVector };
}

function addedFileOf(action: Members): AddedFile {
  const { path, deletionVector } = logicalFileOf(action);
  const [time, parsed] = [action.get("modificationTime"), action.get("stats_parsed")];
  return {
    path,
    deletionVector,
    size: action.count("size"),
    modificationTime: typeof time === "number" ? time : 0,
    partitionValues: action.textMap("partitionValues"),
    stats: action.has("stats") ? action.text("stats") : JSON.stringify(parsed),
  };
}
