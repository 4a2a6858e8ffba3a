import type { Region } from "../kernels/heap.js";
import { withScratch } from "../kernels/scratch.js";
import { threshold } from "../thresholds.js";
import { BATCH_ROWS, type Column, layoutOf } from "../vector/column.js";
import { BatchGatherer } from "../vector/gather.js";
import type { DataType } from "../vector/types.js";
import { cellsFor, DirectIndex, EMPTY_EXTENT, type Extent, including, isCoded, withHeadroom } from "./direct-index.js";
import { HashIndex } from "./hash-index.js";
import { KeyStore } from "./key-store.js";
import { StableCodes } from "./stable-codes.js";

/** A direct index may always have this many cells, memory allowing, and beyond that so many for each key. */
const FREE_CELLS = threshold(1 << 19, 256);
const CELLS_PER_KEY = 12;
const MAX_CELLS = 1 << 28;
/** Each row pays for clearing this many cells, which bounds the work of making direct indexes again and again. */
const CREDIT_PER_ROW = 64;
const COST_PER_KEY = 8;

function isWhole(type: DataType): boolean {
  return layoutOf(type) === "number" && type.kind !== "float";
}

/**
 * Gives each distinct key a dense id, from 0 in order of first appearance. Keys are any columns: null equals null, NaN
 * equals NaN and -0 equals 0. Calls take at most `BATCH_ROWS` rows. Their results lie in the table's memory, and are good
 * until the next call.
 *
 * A hash index can find any key. While the keys are whole numbers of small ranges, a direct index takes its place. If
 * some columns are dictionaries, a direct index of their codes is a cache before it, so an entry is looked up only once.
 */
export class KeyTable {
  private readonly region: Region;
  private gatherer: BatchGatherer;
  private readonly freeCells: number;
  private readonly isAllWhole: boolean;
  private store: KeyStore;
  private hashed: HashIndex;
  private direct: DirectIndex | undefined;
  /** They cover the numbers of all keys. Undefined once no direct index could. */
  private extents: readonly Extent[] | undefined;
  private stableCodes: StableCodes[] = [];
  private credit = 0;
  private cachesAbsence = false;
  /** Then the next rows likely have some too, and will need their places. */
  private hadNewKeys = false;
  private ids: Int32Array = new Int32Array(0);

  /** It lasts as long as `region`. `memoryLimit` keeps a table of few keys from taking much of a small budget. */
  constructor(
    private readonly types: readonly DataType[],
    region: Region,
    memoryLimit = Number.POSITIVE_INFINITY,
  ) {
    this.region = region.child();
    this.freeCells = Math.max(Math.min(FREE_CELLS, memoryLimit / 32), 1024);
    this.isAllWhole = types.every(isWhole);
    this.store = new KeyStore(types, this.region);
    this.hashed = new HashIndex(this.store, this.region);
    this.gatherer = new BatchGatherer(this.region);
    this.resetDirectIndex();
  }

  get size(): number {
    return this.store.size;
  }

  /** The memory held, which can double in one insertion. */
  get byteLength(): number {
    const indexBytes = this.hashed.byteLength + (this.direct?.byteLength ?? 0);
    return this.stableCodes.reduce((bytes, codes) => bytes + codes.byteLength, this.store.byteLength + indexBytes);
  }

  /** Each row's id, adding the keys that are new. */
  insert(columns: readonly Column[], length: number): Int32Array {
    if (this.cachesAbsence) this.dropDirectIndex();
    const { size } = this;
    const ids = this.resolve(columns, length, true);
    this.hadNewKeys = this.size > size;
    return ids;
  }

  /** Each row's id, or -1. */
  find(columns: readonly Column[], length: number): Int32Array {
    return this.resolve(columns, length, false);
  }

  /** Makes room for this many keys in all, where growing step by step would be slow. */
  expect(size: number): void {
    this.store.reserve(size);
    if (!(this.direct && this.isAllWhole)) this.hashed.reserve(size);
  }

  /** The keys whose ids run from `start` up to `end`. */
  keys(start: number, end: number): Column[] {
    return this.store.columns(start, end);
  }

  /** Forgets all keys, and frees their memory before the region ends. */
  clear(): void {
    this.region.clear();
    this.ids = new Int32Array(0);
    this.store = new KeyStore(this.types, this.region);
    this.hashed = new HashIndex(this.store, this.region);
    this.gatherer = new BatchGatherer(this.region);
    this.resetDirectIndex();
  }

  private resetDirectIndex(): void {
    const isPossible = this.types.every((type) => isWhole(type) || layoutOf(type) === "text");
    this.extents = isPossible ? this.types.map(() => EMPTY_EXTENT) : undefined;
    this.direct = undefined;
    this.stableCodes = [];
    this.cachesAbsence = false;
    this.credit = 2 * this.freeCells;
  }

  private dropDirectIndex(): void {
    this.direct?.free();
    this.direct = undefined;
    this.cachesAbsence = false;
  }

  private resolve(columns: readonly Column[], length: number, inserting: boolean): Int32Array {
    this.ids = this.region.grown(this.ids, length);
    this.credit += CREDIT_PER_ROW * length;
    withScratch(() => {
      if (!this.resolveDirectly(columns, length, inserting)) this.hashed.resolve(columns, length, this.ids, inserting);
    });
    return this.ids;
  }

  /** Gives false if no direct index can serve these rows. */
  private resolveDirectly(columns: readonly Column[], length: number, inserting: boolean): boolean {
    if (!this.extents || !columns.every((column) => column.layout === "number" || isCoded(column))) return false;
    const onlyReads = this.isAllWhole && !inserting;
    const digits = columns.length > 1 && !this.isAllWhole ? this.withStableCodes(columns, length) : columns;
    if (this.direct?.hasDictionariesOf(digits)) {
      const lone =
        (onlyReads || !this.hadNewKeys) && digits.length === 1 && digits[0].layout === "number" ? digits[0] : undefined;
      if (lone && (this.direct.readNumbers(lone, length, this.ids) || onlyReads)) return true;
      const places = this.direct.locate(digits, length);
      if (!lone && (this.direct.read(places, length, this.ids) || onlyReads)) return true;
      if (this.direct.covers(places, length)) return this.learn(this.direct, places, columns, length, inserting);
    }
    const direct = onlyReads ? undefined : this.makeDirectIndex(this.extents, digits, length);
    return direct !== undefined && this.learn(direct, direct.locate(digits, length), columns, length, inserting);
  }

  private withStableCodes(columns: readonly Column[], length: number): Column[] {
    return columns.map((column, i) => {
      if (column.layout !== "text") return column;
      this.stableCodes[i] ??= new StableCodes(this.region);
      return this.stableCodes[i].of(column, length);
    });
  }

  /** Resolves the first row of each place that the index knows nothing of, and so all rows. */
  private learn(
    direct: DirectIndex,
    places: number,
    columns: readonly Column[],
    length: number,
    inserting: boolean,
  ): true {
    const { ids } = this;
    const rows = direct.claim(places, length, this.size, ids);
    if (rows.length === 0) return true;
    const unknown =
      rows.length === length ? columns : this.gatherer.gather({ length, columns }, rows, rows.length).columns;
    if (this.isAllWhole) this.store.append(unknown, rows.length);
    else {
      this.hashed.resolve(unknown, rows.length, ids, inserting);
      direct.write(places, rows, ids);
      const hasAll = direct.read(places, length, ids);
      this.cachesAbsence ||= !hasAll;
    }
    return true;
  }

  /** Replaces the direct index by one that covers these rows too, if that is affordable. */
  private makeDirectIndex(
    known: readonly Extent[],
    columns: readonly Column[],
    length: number,
  ): DirectIndex | undefined {
    const { size, isAllWhole } = this;
    const outgrown = this.direct?.extents;
    const needed = known.map((extent, i) => including(extent, columns[i], length));
    const extents = outgrown ? needed.map((extent, i) => withHeadroom(outgrown[i], extent)) : needed;
    const cells = cellsFor(extents);
    const cost = cells + (isAllWhole ? COST_PER_KEY * size : 0);
    this.dropDirectIndex();
    this.extents = cellsFor(needed.filter(({ dictionary }) => !dictionary)) <= MAX_CELLS ? needed : undefined;
    const maxCells = Math.min(Math.max(this.freeCells, CELLS_PER_KEY * size), MAX_CELLS);
    if (cells > maxCells || cost > this.credit) return undefined;
    this.credit -= cost;
    this.extents = extents;
    if (isAllWhole) this.hashed.drop();
    const direct = new DirectIndex(extents, this.region);
    for (let start = 0; isAllWhole && start < size; start += BATCH_ROWS) {
      const count = Math.min(BATCH_ROWS, size - start);
      this.ids = this.region.grown(this.ids, count);
      withScratch(() => direct.claim(direct.locate(this.keys(start, start + count), count), count, start, this.ids));
    }
    this.direct = direct;
    return direct;
  }
}
