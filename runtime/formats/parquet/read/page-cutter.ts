// Cuts a chunk's pages into small ones of plain values, as it decompresses them.
import { ChunkReader } from "../../../io/chunk-reader.js";
import { type Codec, checkBlockSize } from "../../../io/codecs/index.js";
import type { FileReader } from "../../../io/storage.js";
import type { Region } from "../../../kernels/heap.js";
import { kernels } from "../../../kernels/module.js";
import { OutputBuffer } from "../../../kernels/output-buffer.js";
import { BATCH_ROWS } from "../../../vector/column.js";
import type { SpillFile } from "../../../vector/page.js";
import { BlockBuffer } from "../../binary/blocks.js";
import {
  type Bytes,
  blockChunks,
  powerOfTwoWithin,
  type ScanMemory,
  SpilledBytes,
  type StoredBlock,
  storedChunks,
} from "../../binary/large-blocks.js";
import { DataPageV2, Encoding, PageType } from "../format.js";
import { appendLevels } from "../write/encodings.js";
import { HybridDecoder, widthFor } from "./hybrid.js";
import { checkChecksum, type Page } from "./page-header.js";
import type { LeafNode } from "./schema.js";
import { type AppendValues, codedValues, Dictionary, piecedValues, plainValues } from "./streamed-values.js";
import { isInPieces, toPlain } from "./transcode.js";
import { isCoded } from "./values.js";

/** Levels and then plain values, as in a page of the first version. Its bytes are good until the next is asked for. */
export interface SmallPage {
  readonly slots: number;
  readonly bytes: Uint8Array;
}

/** What is left of a chunk, after `firstSlot` slots. `pages` starts with its dictionary, if it has one. */
export interface ChunkRest {
  readonly leaf: LeafNode;
  readonly codec: Codec | undefined;
  readonly firstSlot: number;
  readonly pages: AsyncIterable<Page>;
}

/** Where values are larger than a page's average, a small page ends early at this many times its usual size. */
const TOLERANCE = 2;
/** Of a task's budget. A larger dictionary is read from disk, unless the scan has room for it. */
const DICTIONARY_SHARE = 1 / 4;

export class PageCutter {
  private readonly pageRegion: Region;
  private readonly values: OutputBuffer;
  private readonly output: OutputBuffer;
  private readonly inputs: ChunkReader[] = [];
  private dictionary: Dictionary | undefined;
  private dictionaryFile: SpillFile | undefined;
  private admittedBytes = 0;
  private slot: number;

  constructor(
    private readonly chunk: ChunkRest,
    private readonly reader: FileReader,
    private readonly pageBytes: number,
    private readonly memory: ScanMemory,
    private readonly region: Region,
  ) {
    this.pageRegion = region.child();
    this.values = new OutputBuffer(region);
    this.output = new OutputBuffer(region);
    this.slot = chunk.firstSlot;
  }

  async *pages(): AsyncGenerator<SmallPage> {
    try {
      for await (const page of this.chunk.pages) {
        checkBlockSize(page.storedBytes);
        checkBlockSize(page.bytes);
        if (page.checksum !== undefined) await checkChecksum(page, storedChunks(this.reader, this.blockOf(page)));
        if (page.type === PageType.dictionary) await this.loadDictionary(page);
        else yield* this.cut(page);
        await this.closePage();
      }
    } finally {
      await this.closePage();
      this.dictionaryFile?.discard();
      this.memory.forget(this.admittedBytes);
      this.region.clear();
    }
  }

  private async closePage(): Promise<void> {
    for (const input of this.inputs.splice(0)) await input.close();
    this.pageRegion.clear();
  }

  /** A page's body, after `skipped` bytes that aren't compressed. */
  private blockOf({ start, storedBytes, bytes }: Page, skipped = 0, isCompressed = true): StoredBlock {
    if (skipped > Math.min(storedBytes, bytes)) throw new Error("the data ends too soon");
    const codec = isCompressed ? this.chunk.codec : undefined;
    const [position, stored] = [start + skipped, storedBytes - skipped];
    return { position, storedBytes: stored, bytes: codec ? bytes - skipped : stored, codec };
  }

  private open(chunks: AsyncIterable<Uint8Array>): ChunkReader {
    const input = new ChunkReader(chunks, this.pageRegion);
    this.inputs.push(input);
    return input;
  }

  private async loadDictionary(page: Page): Promise<void> {
    const { memory, region } = this;
    const block = this.blockOf(page);
    const chunks = blockChunks(this.reader, block);
    let bytes: Bytes;
    const isAdmitted = memory.admit(block.bytes);
    if (isAdmitted) this.admittedBytes += block.bytes;
    if (isAdmitted || block.bytes <= DICTIONARY_SHARE * memory.task.memory.limit) {
      const whole = new OutputBuffer(region);
      whole.reserve(block.bytes);
      for await (const chunk of chunks) whole.append(chunk);
      bytes = whole.contents();
    } else {
      this.dictionaryFile ??= memory.task.spillFile();
      const spilled = new SpilledBytes(this.dictionaryFile, block.bytes);
      await spilled.fill(chunks);
      bytes = spilled;
    }
    this.dictionary = new Dictionary(bytes, page.slots, this.chunk.leaf.width, region);
  }

  /** A window of the scan ends with any column's page, so all columns end theirs at multiples of powers of two. */
  private async *cut(page: Page): AsyncGenerator<SmallPage> {
    const { leaf } = this.chunk;
    const { values, output, pageRegion } = this;
    const [input, decoders] = await this.openLevels(page);
    const appendValues = await this.openValues(page, input);
    const coded = isCoded(page.encoding) ? this.dictionary : undefined;
    const slotBytes = Math.max(leaf.width, coded ? coded.bytes.length / (coded.count + 1) : page.bytes / page.slots);
    const step = Math.min(BATCH_ROWS, powerOfTwoWithin(this.pageBytes / slotBytes));
    const highest = [leaf.depth, leaf.defined];
    const levels = highest.map(() => pageRegion.zeros(Int32Array, step));
    const definitions = levels[1];
    for (const endSlot = this.slot + page.slots; this.slot < endSlot; ) {
      const slots = Math.min(endSlot - this.slot, step - (this.slot % step));
      this.slot += slots;
      for (const [i, decoder] of decoders.entries()) if (highest[i] > 0) decoder.read(slots, levels[i].byteOffset);
      let left = kernels.lists.countLevel(definitions.byteOffset, slots, leaf.defined);
      for (let start = 0, end = 0; start < slots; start = end) {
        let taken = await appendValues(left, TOLERANCE * this.pageBytes, values);
        left -= taken;
        if (left === 0) end = slots;
        else while (taken > 0) if (definitions[end++] === leaf.defined) taken--;
        for (const [i, most] of highest.entries())
          if (most > 0) appendLevels(levels[i].subarray(start, end), end - start, most, output);
        output.append(values.take());
        // The reader won't ask for more than its last slot.
        if (end === slots && this.slot === endSlot) await input.finish();
        yield { slots: end - start, bytes: output.take() };
      }
    }
  }

  /** Gives the input at its values, and decoders of the repetition and definition levels, which are held whole. */
  private async openLevels(page: Page): Promise<[ChunkReader, HybridDecoder[]]> {
    const { depth, defined } = this.chunk.leaf;
    const { details } = page;
    const decoderOf = (runs: Uint8Array, highest: number): HybridDecoder => {
      const decoder = new HybridDecoder(this.pageRegion);
      decoder.start(new BlockBuffer(this.pageRegion).take(runs.length, runs), widthFor(highest), highest);
      return decoder;
    };
    if (page.type === PageType.dataV2) {
      const sizes = [DataPageV2.repetitionBytes, DataPageV2.definitionBytes].map((id) => details.count(id));
      const levels = this.open(storedChunks(this.reader, this.blockOf(page, 0, false)));
      const decoders = [decoderOf(await levels.take(sizes[0]), depth), decoderOf(await levels.take(sizes[1]), defined)];
      const rest = this.blockOf(page, sizes[0] + sizes[1], details.flag(DataPageV2.isCompressed) !== false);
      return [this.open(blockChunks(this.reader, rest)), decoders];
    }
    const input = this.open(blockChunks(this.reader, this.blockOf(page)));
    const next = async (highest: number): Promise<HybridDecoder> =>
      decoderOf(await input.take(highest > 0 ? await input.takeWord() : 0), highest);
    return [input, [await next(depth), await next(defined)]];
  }

  /** Text and plain values are read a piece at a time. The others take a few bytes for each slot. */
  private async openValues({ encoding, slots }: Page, input: ChunkReader): Promise<AppendValues> {
    const { dictionary, pageRegion } = this;
    const { leaf } = this.chunk;
    if (encoding === Encoding.plain) return plainValues(input, leaf.width);
    if (isInPieces(leaf.physical, encoding) && (await input.peek(1)).length > 0)
      return piecedValues(input, encoding === Encoding.deltaByteArray, slots, leaf.width, pageRegion);
    const bytes = await input.peek(Number.POSITIVE_INFINITY);
    if (!isCoded(encoding)) {
      const plain = toPlain(leaf, encoding, bytes, slots, new BlockBuffer(pageRegion));
      return plainValues(this.open(inPieces(plain, this.pageBytes)), leaf.width);
    }
    if (!dictionary) throw new Error("a dictionary is missing");
    return codedValues(bytes, dictionary, pageRegion);
  }
}

async function* inPieces(bytes: Uint8Array, size: number): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
